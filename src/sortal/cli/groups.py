"""A model's groups, for a person and for a program. Trees and Star clusterings look alike."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sortal.cli.terminal import counted

if TYPE_CHECKING:
    from sortal.clustering.clusters import Cluster
    from sortal.describe.definition import Definition

# Of a screen: its lines, those that are not the groups' own, and its width.
SCREEN, FRAME, WIDTH = 24, 4, 80
MOST_TRAITS = 4

HEADS = ("Group", "Rows", "Share", "What sets it apart", "In group", "In all")


def is_star(model: Any) -> bool:
    return hasattr(model, "rules_")


def _definitions(model: Any) -> list["Definition | None"]:
    from sortal.describe.definition import Definition

    if not is_star(model):
        return [group.available_definition() for group in model.groups_]
    return [Definition.exact(group.rule, group.size / model.size_) for group in model.groups_]


def _size(model: Any) -> float:
    size: float = model.size_ if is_star(model) else model.tree_.size
    return size


def _groups(model: Any) -> Iterator[tuple[int, str | None, Any, "Definition | None"]]:
    numbers, definitions = model.group_numbers_.tolist(), _definitions(model)
    return zip(numbers, model.group_names_, model.groups_, definitions, strict=True)


def as_data(model: Any) -> dict[str, Any]:
    size, star = _size(model), is_star(model)
    utility = model.scores_.get("category_utility") if star else model.tree_.category_utility
    return {
        "method": "star" if star else "cobweb",
        "rows": size,
        "columns": {column.name: column.kind for column in model.schema_.columns},
        "category_utility": utility,
        "left_out": model.left_out_ if star else 0.0,
        "groups": [
            {
                "group": number,
                "name": name,
                "concept": None if star else group.id,
                "size": group.size,
                "share": group.size / size,
                "traits": [asdict(trait) for trait in group.traits()],
                "definition": definition and definition.to_dict(),
            }
            for number, name, group, definition in _groups(model)
        ],
        "stability": model.stability_ and model.stability_.to_dict(),
        "outcome": model.outcome_ and model.outcome_.to_dict(),
    }


def as_lines(model: Any, whole: bool = False) -> list[str]:
    """As much on each group as fits on one screen; if `whole`, definitions are never left out.

    A Star cluster's rule is the cluster, so it is always given in full.
    """
    from sortal.table.wording import percent

    groups, size, outcome = list(_groups(model)), _size(model), model.outcome_
    columns = counted(len(model.schema_.attributes), "column")
    title = f"{counted(len(groups), 'group')} in {counted(round(size), 'row')} of {columns}"
    notes = _notes(model)
    room = (SCREEN - FRAME + 1 - len(notes)) // len(groups)
    gap = room >= 4
    headings = [
        (f"{n} {name}" if name else str(n), f"{round(group.size):,}", percent(group.size / size))
        for n, name, group, _ in groups
    ]
    width = max(WIDTH - len(aligned([HEADS[:3], *headings], set())[0]) - 2, 40)
    blocks = []
    for heading, (number, _, group, definition) in zip(headings, groups, strict=True):
        extras = [f"{outcome.column}: {outcome.text(number)}"] if outcome else []
        spare = room - gap - len(extras)
        rule = _rule_lines(model, definition, width, None if whole or is_star(model) else spare - 1)
        n_traits = min(max(spare - len(rule), not (is_star(model) and rule)), MOST_TRAITS)
        traits = group.traits(n_traits) if n_traits else []
        cells = [(t.text, percent(t.coverage), percent(t.baseline)) for t in traits]
        blocks.append((heading, cells or [("nothing", "", "")] * (not rule), [*rule, *extras]))
    return [title, "", *_laid_out(blocks, gap), *notes]


def _rule_lines(
    model: Any, definition: "Definition | None", width: int, most: int | None
) -> list[str]:
    """The definition and its figures. Half a rule would mislead, so one too long is left out."""
    from textwrap import wrap

    from sortal.table.wording import percent
    from sortal.text import printable

    if definition is None or (most is not None and most < 1):
        return []
    figures = f"covers {percent(definition.coverage)}, {percent(definition.precision)} right"
    lead = f"{'Poor rule' if definition.is_poor else 'Rule'} ({figures})"
    text = f"{'Rule' if is_star(model) else lead}: {printable(definition.text)}"
    lines = wrap(text, width, subsequent_indent="  ", break_on_hyphens=False)
    return lines if len(lines) <= (most or len(lines)) else [f"{lead}: see --json or --report"]


def _laid_out(blocks: list[Any], gap: bool) -> list[str]:
    """Traits are a table. The other lines of a group run across its last columns."""
    has_traits = any(cells for _, cells, _ in blocks)
    table: list[tuple[str, ...]] = [HEADS if has_traits else (*HEADS[:4], "", "")]
    across = [""]
    for place, (heading, cells, texts) in enumerate(blocks):
        rows = [*((cell, "") for cell in cells), *((("", "", ""), text) for text in texts)]
        for line, (cell, text) in enumerate([(("", "", ""), "")] * (gap and place > 0) + rows):
            table.append((*(heading if line == (gap and place > 0) else ("", "", "")), *cell))
            across.append(text)
    left = {0, 3} if any(" " in heading[0] for heading, _, _ in blocks) else {3}
    starts = aligned([(*row[:3], "|") for row in table], left)
    return [
        start[:-1] + text if text else line
        for start, text, line in zip(starts, across, aligned(table, left), strict=True)
    ]


def _notes(model: Any) -> list[str]:
    from sortal.table.wording import percent

    notes, outcome = [], model.outcome_
    if is_star(model) and model.left_out_:
        rows = counted(max(round(model.left_out_ * model.size_), 1), "row")
        there = f"; {outcome.column}: {outcome.text(-1)}" if outcome else ""
        notes.append(f"In no group (-1): {rows}, {percent(model.left_out_)}{there}.")
    if outcome:
        notes.append(f"In all rows, {outcome.column}: {outcome.text()}.")
    if model.stability_ and model.n_clusters_ > 1:
        notes.append(str(model.stability_))
    return [""] * bool(notes) + notes


def outline(clusters: "list[Cluster] | tuple[Cluster, ...]", depth: int, at: str = "") -> list[str]:
    """A hierarchy of Star clusters, each with its whole rule."""
    lines = []
    for cluster in clusters if depth else ():
        number = f"{at}{cluster.rule.label}"
        size = counted(round(cluster.size), "row")
        lines.append(f"{'  ' * at.count('.')}{number}  {size}  {cluster.rule.body}")
        lines += outline(cluster.children, depth - 1, f"{number}.")
    return lines


def aligned(rows: Any, left: set[int]) -> list[str]:
    """Rows of text as columns; those not in `left` are set to the right."""
    from rich.cells import cell_len

    from sortal.text import printable

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), 60) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        space = " " * (widths[place] - cell_len(cell))
        return cell + space if place in left else space + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
