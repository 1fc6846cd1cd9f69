"""A hierarchy as text, as plain data and as a Graphviz graph."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from sortal.arguments import require_count
from sortal.cobweb.distributions import Frequencies, Moments
from sortal.cobweb.traits import Trait
from sortal.text import printable

if TYPE_CHECKING:
    from sortal.cobweb.concept import Concept


def outline(
    top: "Concept", depth: int | None, limit: int
) -> Iterator[tuple["Concept", list[Trait], tuple[bool, ...]]]:
    """Concepts in preorder, their traits, and whether each step down went to a last child."""
    require_count("depth", depth, 0)
    stack: list[tuple[Concept, list[Trait], tuple[bool, ...]]] = [(top, [], ())]
    while stack:
        concept, _, steps = entry = stack.pop()
        yield entry
        if depth is None or len(steps) < depth:
            for place, child in enumerate(reversed(concept.children)):
                stack.append((child, child.traits(limit, concept), (*steps, place == 0)))


def _heading(concept: "Concept") -> str:
    size = concept.size
    return f"#{concept.id}  {size:,{'' if isinstance(size, int) else '.6g'}} row{'s' * (size != 1)}"


def to_text(top: "Concept", depth: int | None) -> str:
    lines = []
    for concept, traits, steps in outline(top, depth, 2):
        branch = "".join("   " if last else "│  " for last in steps[:-1])
        branch += "".join("└─ " if last else "├─ " for last in steps[-1:])
        lines.append(
            printable(f"{branch}{_heading(concept)}  {'; '.join(map(str, traits))}").rstrip()
        )
    return "\n".join(lines)


def to_dot(top: "Concept", depth: int | None) -> str:
    lines = ["digraph concepts {", '  rankdir="LR";', '  node [shape="box", style="rounded"];']
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    for concept, traits, steps in outline(top, depth, 3):
        label = (
            printable(text).translate(escapes) for text in (_heading(concept), *map(str, traits))
        )
        lines.append(f'  c{concept.id} [label="' + "\\l".join(label) + '\\l"];')
        if steps and concept.parent:
            lines.append(f"  c{concept.parent.id} -> c{concept.id};")
    return "\n".join([*lines, "}"])


def to_dict(top: "Concept", depth: int | None) -> dict[str, Any]:
    open_concepts: list[dict[str, Any]] = []
    for concept, traits, steps in outline(top, depth, 5):
        entry = {
            "id": concept.id,
            "size": concept.size,
            "category_utility": concept.category_utility,
            "traits": [asdict(trait) for trait in traits],
            "distributions": {
                name: plain_distribution(d) for name, d in concept.distributions.items()
            },
            "n_children": len(concept.children),
            "children": [],
        }
        open_concepts[len(steps) :] = [entry]
        if steps:
            open_concepts[-2]["children"].append(entry)
    return open_concepts[0]


def plain_distribution(distribution: Frequencies | Moments) -> dict[str, Any]:
    """Dates are ISO text, and their deviation is in seconds."""
    plain = dict(vars(distribution))
    if isinstance(plain.get("mean"), datetime) and isinstance(plain["std"], timedelta):
        plain |= {"mean": plain["mean"].isoformat(), "std": plain["std"].total_seconds()}
    return plain
