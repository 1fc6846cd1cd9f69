"""Tables and checks that several test modules use."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"


def penguins():
    return pd.read_csv(PENGUINS)


def random_rows(seed, n_rows=60, nominal=3, numeric=2, holes=0.15):
    """Dicts from three overlapping groups, with tied numbers and absent keys."""
    draw, rows = random.Random(seed), []
    for _ in range(n_rows):
        group = draw.randrange(3)
        row = {f"w{i}": "abcde"[draw.choice([group, draw.randrange(5)])] for i in range(nominal)}
        row |= {f"x{i}": round(draw.gauss(2 * group, 1), i % 3) for i in range(numeric)}
        rows.append({name: cell for name, cell in row.items() if draw.random() >= holes})
    return rows


def shape(concept):
    return [shape(child) for child in concept.children] or tuple(concept.rows.tolist())


def assert_sound(model):
    """Every concept's counts are the sum of its children's, and true to its own rows."""
    hierarchy = model.hierarchy
    tree, store = hierarchy.tree, hierarchy.store
    concepts = list(model.tree_.walk())
    assert len({concept.id for concept in concepts}) == len(concepts)
    assert sorted(tree.walk(0)[1]) == list(range(store.size))
    for concept in concepts:
        rows, it = tree.walk(concept.node)[1], tree.at[concept.node]
        line = tree.lines([concept.node])[0] if it["line"] < 0 else tree.nodes.counts[it["line"]]
        cells = tree.rows.cells[rows]
        weights = np.repeat(store.weights[rows], cells.shape[1])
        counts = np.bincount(cells.ravel(), weights, len(line))
        assert line[store.layout.counters] == pytest.approx(counts[store.layout.counters])
        assert concept.size == pytest.approx(store.weights[rows].sum())
        if children := concept.children:
            assert len(children) > 1 or concept.parent is None
            assert all(child.parent == concept for child in children)
            assert sum(child.size for child in children) == pytest.approx(concept.size)
            summed = tree.lines([child.node for child in children]).sum(0)
            for own, theirs in zip(*map(store.layout.moments, (line, summed)), strict=True):
                assert own == pytest.approx(theirs, abs=1e-7)
