"""Choose the concepts that a page shows, so that no few rows can be read or worked out."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from sortal.arrays import Floats
from sortal.cobweb.concept import Concept
from sortal.cobweb.hierarchy import Hierarchy
from sortal.reporting.charts import Span
from sortal.reporting.discretion import SLACK

# Of the whole. A narrower concept is too thin to see, and costs as much as any.
THINNEST = 0.002

DEEPEST = 7


@dataclass(eq=False)
class Branch:
    concept: Concept
    span: Span
    children: list["Branch"] = field(default_factory=list)


class Outliner:
    """`order` lists the stored rows beneath a concept, and a branch is a span of that list.

    The top's own children are never given up for a small sibling's sake. If the small ones are too
    few to hide among each other, the top's span leaves them out instead.
    """

    def __init__(self, model: Hierarchy, top: Concept, heads: Floats, least: int) -> None:
        self._tree, self._least = model.tree, least - SLACK
        children = top.children or [top]
        rows = {child: model.tree.walk(child.node)[1] for child in children}
        large = [child for child in children if heads[rows[child]].sum() >= self._least]
        self.small = [child for child in children if child not in large]
        self.order = np.concatenate([rows[child] for child in (*large, *self.small)])
        self._before = np.append(0, heads[self.order].cumsum())
        self.top = Branch(top, (0, len(self.order)), self._laid(large, 0))
        if large and self.heads(self.top) - sum(map(self.heads, self.top.children)) < self._least:
            self.top.span = 0, self.top.children[-1].span[1]

    def _laid(self, concepts: list[Concept], start: int) -> list[Branch]:
        sizes = self._tree.at["n_rows"][[concept.node for concept in concepts]].tolist()
        return [
            Branch(c, (start, start := start + n)) for c, n in zip(concepts, sizes, strict=True)
        ]

    def heads(self, branch: Branch) -> float:
        return float(self._before[branch.span[1]] - self._before[branch.span[0]])

    def is_large(self, branch: Branch) -> bool:
        return self.heads(branch) >= self._least

    def _large_parts(self, branch: Branch) -> list[Branch]:
        return list(filter(self.is_large, self._laid(branch.concept.children, branch.span[0])))

    def _safe_parts(self, branch: Branch) -> list[Branch]:
        """A parent less its shown children gives away the rest, which must be none or enough.

        Until it is, the smallest child that could be shown gives way to its own children.
        """
        shown = self._large_parts(branch)
        while shown and SLACK < self.heads(branch) - sum(map(self.heads, shown)) < self._least:
            shown.remove(smallest := min(shown, key=self.heads))
            shown += self._large_parts(smallest)
        return shown

    def grow(self, most: int) -> None:
        """Open the largest concepts first, while the page has room for all their children."""
        groups = self.top.children
        room = most - len(groups)
        waiting = [(-self.heads(b), b.concept.id, 1, b) for b in groups]
        heapq.heapify(waiting)
        while waiting and room > 0:
            _, _, depth, branch = heapq.heappop(waiting)
            if self.heads(branch) < THINNEST * self.heads(self.top) or depth >= DEEPEST:
                continue
            if len(parts := self._safe_parts(branch)) <= room:
                branch.children = sorted(parts, key=lambda b: (-b.concept.size, b.concept.id))
                room -= len(parts)
                for part in parts:
                    heapq.heappush(waiting, (-self.heads(part), part.concept.id, depth + 1, part))
