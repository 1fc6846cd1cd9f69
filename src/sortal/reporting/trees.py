"""What a page says of a COBWEB tree."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sortal.cobweb.concept import Concept
from sortal.cobweb.hierarchy import Hierarchy
from sortal.reporting.charts import Chart
from sortal.reporting.definitions import Worded, definition_of
from sortal.reporting.groups import (
    CHARTS_ON_A_CARD,
    MOST_TRAITS,
    SOUGHT_IN,
    Group,
    Grouping,
    heat_map,
    largest,
    leading,
)
from sortal.reporting.options import Options
from sortal.reporting.outline import Branch, Outliner
from sortal.reporting.phrases import counted
from sortal.reporting.population import Population, Rows, Statement

# Over all concepts. Each takes about 600 bytes.
MOST_CHARTS = 1_800


class Label(NamedTuple):
    number: int
    name: str | None


@dataclass(eq=False)
class Node:
    """A concept on the page. `left` and `width` are shares of the whole."""

    branch: Branch
    parent: "Node | None"
    depth: int
    left: float
    width: float
    group: Group | None
    statements: list[Statement] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    definition: Worded | None = None

    @property
    def id(self) -> int:
        return self.branch.concept.id

    @property
    def size(self) -> float:
        return self.branch.concept.size

    @property
    def title(self) -> str:
        if self.depth == 1 and self.group:
            return self.group.title
        return f"Concept {self.id}" if self.branch.concept.parent else "All rows"

    @property
    def ancestors(self) -> list["Node"]:
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def rest(self) -> float:
        """The weight of the rows that are in none of the children shown."""
        rest = self.size - sum(child.size for child in self.children)
        return rest if self.children and rest > 1e-9 * self.size else 0


class TreeSummary:
    """The concepts beneath `top`, whose children are the groups."""

    def __init__(
        self, model: Hierarchy, top: Concept, labels: list[Label] | None, options: Options
    ) -> None:
        self.model, self.options = model, options
        table, weights, positions = model.store.contents()
        heads = np.where(positions >= 0, 1.0, weights / model.unit)
        # Rows that came after a model was shared are no fair sample of it.
        self._is_shared = bool(model.kept.get("shareable"))
        exact = (positions >= 0) & (not self._is_shared)
        outliner = Outliner(model, top, heads, options.min_size)
        owners = positions if exact.all() else model.tree.leaves()
        rows = Rows(table, weights, exact, heads, owners)
        self.rows = Population(rows, outliner.order, options.min_size)
        self.grouping = self._grouping(outliner, labels)
        shown = {group.concept: group for group in self.grouping.groups}
        outliner.top.children = [
            b for b in outliner.top.children if b.concept.id in shown.keys() - {top.id}
        ]
        outliner.grow(options.max_concepts)
        self.nodes = [Node(outliner.top, None, 0, 0.0, 1.0, None)]
        self._place(self.nodes[0], shown)
        for node in self.nodes[0].children:
            assert node.group
            node.group.statements = node.statements
        self.grouping.heat = heat_map(self.grouping.groups, self.rows, outliner.top.span)
        self.n_levels = 1 + max(node.depth for node in self.nodes)

    def _grouping(self, outliner: Outliner, labels: list[Label] | None) -> Grouping:
        top, least = outliner.top.concept, self.options.min_size
        concepts = top.children or [top]
        named = dict(
            zip(concepts, labels or [Label(n, None) for n in range(len(concepts))], strict=True)
        )
        groups = [
            Group(
                *named[b.concept], b.concept.size, b.concept.size / top.size, b.span, b.concept.id
            )
            for b in outliner.top.children
        ]
        grouping = Grouping(top.size, self.model.schema, len(concepts), largest(groups))
        if outliner.small:
            is_left_out = outliner.top.span[1] < len(outliner.order)
            grouping.notes.append(
                f"Not shown: {counted(len(outliner.small), 'group')} of under {least} rows"
                + (", which the comparisons leave out too." if is_left_out else ".")
            )
        if not self.rows.exact.all() and any(c.is_measured for c in self.rows.columns.values()):
            n_real = int(self.rows.exact.sum())
            grouping.notes.append(
                f"Sizes, means and shares of values count all rows. Histograms and thresholds are "
                f"estimated from the {counted(n_real, 'row')} that the model keeps."
                if n_real
                else "The model keeps no rows, so a number is drawn as its mean and deviation."
            )
        return grouping

    def _place(self, node: Node, groups: dict[int | None, Group]) -> None:
        """Add the node's descendants, each before its own."""
        branches, left, wider = node.branch.children, node.left, node.branch.span
        if not branches:
            return
        if self._is_shared:
            traits = [b.concept.traits(None, node.branch.concept) for b in branches]
        else:
            most = SOUGHT_IN // 5 if node.parent else SOUGHT_IN
            traits = self.rows.traits([b.span for b in branches], wider, most)
        for branch, own in zip(branches, traits, strict=True):
            width = branch.concept.size / self.grouping.size
            group = node.group or groups[branch.concept.id]
            statements = self.rows.statements(
                own, branch.span, wider, 3 if node.parent else MOST_TRAITS
            )
            child = Node(branch, node, node.depth + 1, left, width, group, statements)
            node.children.append(child)
            self.nodes.append(child)
            self._place(child, groups)
            left += width

    def draw_groups(self, target: str | None = None) -> None:
        """A target is drawn as the outcome, however little it tells the groups apart."""
        whole = self.nodes[0].branch.span
        for group in self.grouping.groups:
            charts = self.rows.charts(group.span, whole)
            group.outcome = next((chart for chart in charts if chart.column == target), None)
            others = [chart for chart in charts if chart is not group.outcome]
            group.charts = leading(others, group.statements)[:CHARTS_ON_A_CARD]

    def draw_concepts(self) -> None:
        for node in self.nodes:
            self.draw_concept(node, max(MOST_CHARTS // len(self.nodes), 6))
            if node.group:
                concept, span, is_group = node.branch.concept, node.branch.span, node.depth == 1
                node.definition = definition_of(
                    concept, span, self.rows, self.options.dialect, is_group
                )
                if is_group:
                    node.group.definition = node.definition

    def draw_concept(self, node: Node, most: int) -> None:
        if self.grouping.groups:
            charts = self.rows.charts(node.branch.span, (node.parent or node).branch.span)
            node.charts = leading(charts, node.statements)[:most]
