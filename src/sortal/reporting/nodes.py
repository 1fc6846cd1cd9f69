"""A hierarchy as the icicle and the panels show it, whichever method learned it."""

from dataclasses import dataclass, field

from sortal.reporting.charts import Chart, Span
from sortal.reporting.definitions import Worded
from sortal.reporting.groups import CHARTS_ON_A_CARD, Group, Grouping, heat_map, leading
from sortal.reporting.phrases import Phrase
from sortal.reporting.population import Population, Statement

# Over all concepts. Each takes about 600 bytes.
MOST_CHARTS = 1_800


@dataclass(eq=False)
class Node:
    """`left` and `width` are shares of the whole. `labels` say how it differs from its parent."""

    id: int
    size: float
    span: Span
    parent: "Node | None" = None
    group: Group | None = None
    left: float = 0.0
    width: float = 1.0
    labels: list[Phrase] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    definition: Worded | None = None

    def add(self, id: int, size: float, span: Span, group: Group | None = None) -> "Node":
        left = self.left + sum(child.width for child in self.children)
        width = self.width * size / self.size
        self.children.append(Node(id, size, span, self, group or self.group, left, width))
        return self.children[-1]

    def walk(self) -> list["Node"]:
        return [self, *(node for child in self.children for node in child.walk())]

    @property
    def ancestors(self) -> list["Node"]:
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def depth(self) -> int:
        return len(self.ancestors)

    @property
    def title(self) -> str:
        if not self.group:
            return "All rows"
        return self.group.title if self.depth == 1 else f"Concept {self.id}"

    @property
    def rest(self) -> float:
        """The weight of the rows that are in none of the children shown."""
        rest = self.size - sum(child.size for child in self.children)
        return rest if self.children and rest > 1e-9 * self.size else 0


class Summary:
    """Groups and the nodes beneath them, each before its children. `rows` may be unknown."""

    def __init__(self, grouping: Grouping, top: Node, rows: Population | None) -> None:
        self.grouping, self.rows, self.nodes = grouping, rows, top.walk()
        self.n_levels = 1 + max(node.depth for node in self.nodes)
        for node in top.children:
            assert node.group
            node.group.concept, node.group.statements = node.id, node.statements
            node.group.definition = node.definition

    def draw_heat_map(self) -> None:
        if self.rows:
            self.grouping.heat = heat_map(self.grouping.groups, self.rows, self.nodes[0].span)

    def draw(self, target: str | None) -> None:
        """All that a page needs. A target is the outcome, however little it tells groups apart."""
        if not (self.rows and self.grouping.groups):
            return
        self.draw_heat_map()
        for group in self.grouping.groups:
            charts = self.rows.charts(group.span, self.nodes[0].span)
            group.outcome = next((chart for chart in charts if chart.column == target), None)
            others = [chart for chart in charts if chart is not group.outcome and chart.contrast]
            group.charts = leading(others, group.statements)[:CHARTS_ON_A_CARD]
        for node in self.nodes:
            self.draw_node(node, max(MOST_CHARTS // len(self.nodes), 6))

    def draw_node(self, node: Node, most: int) -> None:
        if self.rows and self.grouping.groups:
            charts = self.rows.charts(node.span, (node.parent or node).span)
            node.charts = leading(charts, node.statements)[:most]
