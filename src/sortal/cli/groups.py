"""A model's groups, for a person and for a program."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sortal.cli.terminal import counted

if TYPE_CHECKING:
    from sortal.estimators.cobweb import Cobweb

# Lines for the groups themselves, on a screen of 24.
SCREEN = 20


def as_data(model: "Cobweb") -> dict[str, Any]:
    root = model.tree_
    return {
        "rows": root.size,
        "columns": {column.name: column.kind for column in model.schema_.columns},
        "category_utility": root.category_utility,
        "groups": [
            {
                "group": number,
                "concept": group.id,
                "size": group.size,
                "share": group.size / root.size,
                "traits": [asdict(trait) for trait in group.traits()],
            }
            for number, group in enumerate(model.groups_)
        ],
    }


def as_lines(model: "Cobweb") -> list[str]:
    """As many traits for each group as fit on one screen."""
    from sortal.table.wording import percent

    root, groups = model.tree_, model.groups_
    columns = counted(len(model.schema_.attributes), "column")
    lines = [f"{counted(len(groups), 'group')} in {counted(root.size, 'row')} of {columns}", ""]
    gap = SCREEN // len(groups) >= 4
    traits = [group.traits(min(max(SCREEN // len(groups) - gap, 1), 4)) for group in groups]
    table = [("Group", "Rows", "Share", "What sets it apart", "In group", "In all")]
    for number, (group, own) in enumerate(zip(groups, traits, strict=True)):
        heading = (str(number), f"{group.size:,}", percent(group.size / root.size))
        cells = [(t.text, percent(t.coverage), percent(t.baseline)) for t in own]
        table += [("",) * 6] * (gap and number > 0)
        for place, trait in enumerate(cells or [("nothing", "", "")]):
            table.append((*(("", "", "") if place else heading), *trait))
    return lines + aligned(table, left={3})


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
