"""What a page says of a COBWEB tree."""

import numpy as np

from sortal.cobweb.concept import Concept
from sortal.reporting.definitions import definition_of
from sortal.reporting.groups import MOST_TRAITS, SOUGHT_IN, Group, Grouping, largest
from sortal.reporting.nodes import Node, Summary
from sortal.reporting.options import Options
from sortal.reporting.outline import Branch, Outliner
from sortal.reporting.phrases import counted
from sortal.reporting.population import Population, Rows

Label = tuple[int, str | None]


def tree_summary(
    top: Concept, labels: list[Label] | None, options: Options, define: bool = False
) -> Summary:
    """The concepts beneath `top`. Its children are the groups, with these numbers and names."""
    model = top._hierarchy
    table, weights, positions = model.store.contents()
    heads = np.where(positions >= 0, 1.0, weights / model.unit)
    # Rows that came after a model was shared are no fair sample of it.
    exact = (positions >= 0) & (not model.kept.get("shareable"))
    owners = positions if exact.all() else model.tree.leaves()
    outliner = Outliner(model, top, heads, options.min_size)
    rows = Population(Rows(table, weights, exact, heads, owners), outliner.order, options.min_size)

    grouping = _grouping(outliner, labels, rows)
    groups = {group.concept: group for group in grouping.groups if group.concept != top.id}
    outliner.top.children = [b for b in outliner.top.children if b.concept.id in groups]
    outliner.grow(options.max_concepts)

    def place(node: Node, branch: Branch) -> None:
        if rows.exact.any():
            spans = [part.span for part in branch.children]
            traits = rows.traits(spans, branch.span, SOUGHT_IN // 10 if node.parent else SOUGHT_IN)
        else:
            traits = [part.concept.traits(None, branch.concept) for part in branch.children]
        for part, own in zip(branch.children, traits, strict=True):
            concept, is_group = part.concept, not node.parent
            child = node.add(concept.id, concept.size, part.span, groups.get(concept.id))
            limit = MOST_TRAITS if is_group else 3
            child.statements = rows.statements(own, part.span, branch.span, limit)
            child.labels = [statement.phrase for statement in child.statements]
            if define:
                child.definition = definition_of(
                    concept, part.span, rows, options.dialect, is_group
                )
            place(child, part)

    root = Node(top.id, top.size, outliner.top.span)
    place(root, outliner.top)
    return Summary(grouping, root, rows)


def _grouping(outliner: Outliner, labels: list[Label] | None, rows: Population) -> Grouping:
    top = outliner.top.concept
    concepts = top.children or [top]
    named = dict(zip(concepts, labels or [(n, None) for n in range(len(concepts))], strict=True))
    groups = [
        Group(*named[b.concept], b.concept.size, b.concept.size / top.size, b.span, b.concept.id)
        for b in outliner.top.children
    ]
    grouping = Grouping(top.size, rows.table.schema, len(concepts), largest(groups))
    is_left_out = outliner.top.span[1] < len(outliner.order)
    grouping.note_small(len(outliner.small), rows.discretion.least, is_left_out)
    if not (n_real := int(rows.exact.sum())):
        grouping.notes.append(
            "The model keeps no rows. A number is drawn as its mean and standard deviation, and a "
            "rare value may count as missing."
        )
    elif n_real < len(rows.exact):
        grouping.notes.append(
            "Sizes, means and shares of values count all rows. Histograms, thresholds and "
            f"definitions are estimated from the {counted(n_real, 'row')} that the model keeps."
        )
    return grouping
