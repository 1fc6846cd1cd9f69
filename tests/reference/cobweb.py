"""COBWEB, slow and obvious: a node is a list of rows, and every score is computed from nothing.

Rows are dicts. Text is nominal, floats are numeric, and a hole is an absent key.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

TIE = 1e-10


@dataclass(eq=False)
class Node:
    rows: list
    children: list = field(default_factory=list)

    def shape(self):
        return [child.shape() for child in self.children] or tuple(sorted(self.rows))


@dataclass
class Cobweb:
    merge: str = "nest"
    acuity: float = 0.5
    cutoff: float = 0.0
    max_depth: float = math.inf
    max_children: float = 16

    def fit(self, rows, weights=None):
        self.rows, self.weights = rows, weights or [1.0] * len(rows)
        self.scales, measured, due = {}, 0, 1
        self.root = Node([0])
        for row in range(len(rows)):
            if self.is_stranger(rows[row]):
                due = min(due, max(row + 1, measured * 9 // 8))
            if row + 1 >= due:
                self.measure(range(row + 1))
                measured, due = row + 1, 4 * (row + 1)
            if row:
                self.insert(self.root, row, depth=0)
        return self

    def cells(self, rows, name):
        return [(self.rows[r][name], self.weights[r]) for r in rows if name in self.rows[r]]

    def measure(self, rows):
        for name in {n for r in rows for n, x in self.rows[r].items() if isinstance(x, float)}:
            cells = self.cells(rows, name)
            values = [x for x, _ in cells]
            pairs = [a == b for a, b in combinations(values, 2)]
            mean, deviation = moments(cells) if len(set(values)) > 1 else (values[0], 0)
            self.scales[name] = mean, deviation, 1 - sum(pairs) / (len(pairs) + 1)

    def is_stranger(self, row):
        return any(
            name not in self.scales or abs(x - self.scales[name][0]) > 32 * self.scales[name][1]
            for name, x in row.items()
            if isinstance(x, float)
        )

    def weight(self, rows):
        return sum(self.weights[r] for r in rows)

    def guesses(self, rows):
        """The weight of the cells that one expects to guess right."""
        total = 0
        for name in {name for r in rows for name in self.rows[r]}:
            cells = self.cells(rows, name)
            known = sum(w for _, w in cells)
            if isinstance(cells[0][0], str):
                counts = Counter()
                for value, weight in cells:
                    counts[value] += weight
                total += known * sum((count / known) ** 2 for count in counts.values())
            elif name in self.scales and self.scales[name][1]:
                _, deviation, variety = self.scales[name]
                sigma = math.hypot(moments(cells)[1] / deviation, self.acuity)
                total += known * variety / (2 * math.sqrt(math.pi) * sigma)
        return total

    def utility(self, parts):
        whole = [row for part in parts for row in part]
        gain = sum(map(self.guesses, parts)) - self.guesses(whole)
        return gain / self.weight(whole) / len(parts)

    def hosts(self, node, row):
        """The children, best first: by gain, then by lightness, then by position."""
        tie = TIE * self.weight([*node.rows, row])
        gain = {c: self.guesses([*c.rows, row]) - self.guesses(c.rows) for c in node.children}
        while gain:
            tied = [child for child in gain if gain[child] >= max(gain.values()) - tie]
            yield (host := min(tied, key=lambda child: round(self.weight(child.rows), 9)))
            del gain[host]

    def insert(self, node, row, depth, may_split=True):
        if not node.children:
            least = TIE + (self.cutoff if depth else 0)
            if depth < self.max_depth and self.utility([node.rows, [row]]) > least:
                node.children = [Node(list(node.rows)), Node([row])]
            node.rows.append(row)
            return

        best, *rest = self.hosts(node, row)
        others = [child.rows for child in rest]
        options = {"host": [[*best.rows, row], *others]}
        if len(node.children) < self.max_children:
            options["new"] = [best.rows, [row], *others]
        if len(node.children) > 2:
            pair = [best, rest[0]]
            under = pair if self.merge == "nest" else [c for p in pair for c in p.children or [p]]
            if len(under) <= self.max_children:
                options["merge"] = [[*best.rows, *rest[0].rows, row], *others[1:]]
        if may_split and 0 < len(best.children) <= self.max_children - len(rest):
            options["split"] = [*(child.rows for child in best.children), *others]
        chosen = "host"
        for name, parts in options.items():
            if self.utility(parts) > self.utility(options[chosen]) + TIE:
                chosen = name
        self.used[chosen] += 1

        if chosen == "split":
            node.children = [c for c in node.children if c is not best] + best.children
            return self.insert(node, row, depth)
        if chosen == "merge":
            best = Node(best.rows + rest[0].rows, list(under))
            node.children = [c for c in node.children if c not in pair] + [best]
            self.fold(best, depth + 1)
            if self.merge == "union":
                return self.insert(node, row, depth, may_split=False)
        node.rows.append(row)
        if chosen == "new":
            node.children.append(Node([row]))
        else:
            self.insert(best, row, depth + 1)

    used: Counter = field(default_factory=Counter)

    def fold(self, node, depth):
        if depth >= self.max_depth:
            node.children = []
        for child in node.children:
            self.fold(child, depth + 1)


def moments(cells):
    known = sum(w for _, w in cells)
    mean = sum(x * w for x, w in cells) / known
    return mean, math.sqrt(sum(w * (x - mean) ** 2 for x, w in cells) / known)
