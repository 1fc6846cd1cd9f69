"""The mixture over every concept of a tree, slow and obvious. Rows are dicts, as in `cobweb`."""

import math
from collections import Counter

from scipy.stats import t as student


def without(shape, row):
    """A tree of nested lists of tuples of rows, with one row taken out."""
    if isinstance(shape, tuple):
        return tuple(r for r in shape if r != row)
    children = [child for child in (without(c, row) for c in shape) if child]
    return children[0] if len(children) == 1 else children


def rows_of(shape):
    return list(shape) if isinstance(shape, tuple) else [r for c in shape for r in rows_of(c)]


def mixture(shape, rows, scales, query, target, recipe):
    """For each concept: its share, and its smoothed value probabilities or mean of the target.

    `scales` has the centre and the deviation of each numeric column.
    """
    smoothing, found = recipe.smoothing, []
    values = {n: {r[n] for r in rows if n in r} for row in rows for n in row if n not in scales}

    def standard(name, x):
        return (x - scales[name][0]) / scales[name][1]

    def visit(node, above, above_mean):
        members = [rows[r] for r in rows_of(node)]
        targets = [row[target] for row in members if target in row]
        if not targets:
            return False
        own, evidence = {}, 0
        for name in values:
            counts = Counter(row[name] for row in members if name in row)
            pull = 1 if above_mean is None else smoothing
            own[name] = {
                v: (counts[v] + pull * above[name][v]) / (counts.total() + pull)
                for v in values[name]
            }
        for name in scales:
            z = [standard(name, row[name]) for row in members if name in row]
            mean = (sum(z) + above[name][0]) / (len(z) + 1)
            scatter = sum((x - mean) ** 2 for x in z)
            own[name] = mean, (scatter + smoothing * above[name][1]) / (len(z) + smoothing)
        for name, cell in query.items():
            if name in scales:
                mean, variance = own[name]
                term = student.logpdf(
                    standard(name, cell), 3, mean, math.sqrt(variance + recipe.noise)
                )
            else:
                term = math.log(own[name][cell])
            evidence += recipe.mix.columns.get(name, 0) * term
        answer = own[target]
        if target in scales:
            pull = 0 if above_mean is None else min(smoothing, 1)
            answer = (sum(targets) + pull * (above_mean or 0)) / (len(targets) + pull)
        entry = [evidence, len(targets), False, answer, isinstance(node, tuple)]
        found.append(entry)
        if isinstance(node, list):
            entry[2] = any([visit(child, own, answer) for child in node])  # noqa: C419
        return True

    flat = {name: dict.fromkeys(own, 1 / len(own)) for name, own in values.items()}
    visit(shape, flat | dict.fromkeys(scales, (0, 1)), None)
    mix, base = recipe.mix, found[0][0]
    weights = [
        math.exp((evidence - base) * n**mix.growth + mix.opened * opened) * n ** (leaf or mix.size)
        for evidence, n, opened, _, leaf in found
    ]
    return [(w / sum(weights), entry[3]) for w, entry in zip(weights, found, strict=True)]
