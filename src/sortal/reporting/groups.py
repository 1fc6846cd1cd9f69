"""What a page says of a set of groups: a card for each, and a heat map of them all."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from sortal.clustering.stability import Stability
from sortal.logic import Condition
from sortal.reporting.charts import Chart, Span
from sortal.reporting.definitions import Worded
from sortal.reporting.drawing import MOST_CARDS
from sortal.reporting.phrases import Phrase, counted
from sortal.reporting.population import Population, Statement
from sortal.table import Schema
from sortal.table.wording import percent

MOST_HEAT_ROWS = 16
MOST_TRAITS = 5
CHARTS_ON_A_CARD = 3

# Traits are sought in at most this many rows.
SOUGHT_IN = 50_000


@dataclass(eq=False)
class Group:
    number: int
    name: str | None
    size: float
    share: float
    span: Span = (0, 0)
    concept: int | None = None
    definition: Worded | None = None
    statements: list[Statement] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    outcome: Chart | None = None
    weak_agreement: float | None = None  # with other samples, if it is unstable

    @property
    def title(self) -> str:
        return self.name or f"Group {self.number}"


class Cell(NamedTuple):
    text: str
    heat: float  # from -1, far below the whole table, to 1


class HeatRow(NamedTuple):
    phrase: Phrase
    overall: str
    cells: list[Cell]


@dataclass
class Grouping:
    size: float
    schema: Schema
    n_groups: int  # those that are not shown included
    groups: list[Group]
    are_rules: bool = False
    heat: list[HeatRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stability: Stability | None = None

    def note_small(self, n_small: int, least: int, is_left_out: bool) -> None:
        if n_small:
            more = ", which the comparisons leave out too" * is_left_out
            self.notes.append(
                f"Not shown: {counted(n_small, 'group')} of under {least} rows{more}."
            )

    @property
    def n_columns(self) -> int:
        return len({a.bag or a.name for a in self.schema.attributes})


def largest(groups: list[Group]) -> list[Group]:
    """As many as a page can hold, in their own order."""
    kept = {g.number for g in sorted(groups, key=lambda g: -g.size)[:MOST_CARDS]}
    return [group for group in groups if group.number in kept]


def leading(charts: list[Chart], statements: list[Statement]) -> list[Chart]:
    """The columns that the statements are about come first."""
    places = {s.condition.column: place for place, s in enumerate(statements)}
    return sorted(charts, key=lambda chart: places.get(chart.column, len(places)))


def heat_map(groups: list[Group], rows: Population, whole: Span) -> list[HeatRow]:
    """Each group in turn adds its next trait. Rows are sorted by the group that they favour."""
    chosen: dict[Condition, Statement] = {}
    found: dict[Phrase, HeatRow] = {}
    for statements in zip_longest(*(group.statements for group in groups)):
        for statement in filter(None, statements):
            chosen.setdefault(statement.condition, statement)
    for statement in chosen.values():
        row = _heat_row(statement, [group.span for group in groups], rows, whole)
        if row and not any(_repeats(row, other) for other in found.values()):
            found[row.phrase] = row
        if len(found) == max(MOST_HEAT_ROWS, len(groups)):
            break

    def favoured(row: HeatRow) -> tuple[int, float]:
        heats = [cell.heat for cell in row.cells]
        return heats.index(max(heats)), -max(heats)

    return sorted(found.values(), key=favoured)


def _repeats(row: HeatRow, other: HeatRow) -> bool:
    """Whether it is much the same test of the same column, or that test turned round."""
    pairs = [(a.heat, b.heat) for a, b in zip(row.cells, other.cells, strict=True)]
    return row.phrase.subject == other.phrase.subject and any(
        all(abs(a + sign * b) < 0.15 for a, b in pairs) for sign in (-1, 1)
    )


def _heat_row(s: Statement, spans: list[Span], rows: Population, whole: Span) -> HeatRow | None:
    overall, *shares = rows.shares(s.condition, whole, *spans)
    if overall is not None:
        room = max(overall, 1 - overall)
        cells = [
            Cell("", 0) if p is None else Cell(percent(p), (p - overall) / room) for p in shares
        ]
        return HeatRow(s.phrase, percent(overall), cells)
    # Stand-ins cannot say how many rows pass a threshold, but their means are true.
    column = rows.columns[s.condition.column]
    _, _, centre, spread = column.tally(whole)
    if centre is None or not spread:
        return None
    cells = [
        Cell("", 0)
        if m is None
        else Cell(column.mean_text(m), max(-1, min((m - centre) / spread / 1.5, 1)))
        for m in (column.tally(span).mean for span in spans)
    ]
    return HeatRow(Phrase(s.condition.column, "on average"), column.mean_text(centre), cells)
