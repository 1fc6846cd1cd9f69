from dataclasses import replace

import numpy as np
import pytest
from reference import inference as reference
from support import random_rows, shape

from sortal import Cobweb
from sortal.cobweb.kernels import mixture
from sortal.inference.engine import Query
from sortal.inference.minimise import minimise
from sortal.table import encode


@pytest.mark.parametrize("target", ["w0", "x1"])
@pytest.mark.parametrize("left_out", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_an_unlimited_budget_gives_the_mixture_of_all_concepts(seed, left_out, target):
    rows = random_rows(seed, 40, nominal=3, numeric=2, holes=0.15 * (seed % 2))
    model = Cobweb().partial_fit(rows)
    predictor, attribute = model.predictor, model.schema_.attribute(target)
    recipe = replace(predictor.recipe(attribute), budget=10**9)
    measures = model.hierarchy.tree.rows.scales
    scales = {
        a.name: (measures[0, a.index], 1 / measures[1, a.index]) for a in model.schema_.ordered
    }
    queries = rows if left_out else [dict(list(row.items())[i % 3 :]) for i, row in enumerate(rows)]
    query = predictor.stored if left_out else Query.of(encode(queries, model.schema_))
    engine = predictor.engine(attribute)
    mixed = engine.explore(query, recipe)
    got = engine.frequencies(mixed) if attribute.is_coded else engine.quantiles(mixed, ())[1]
    for row in range(0, 40, 4):
        tree = reference.without(shape(model.tree_), row if left_out else None)
        parts = reference.mixture(tree, rows, scales, queries[row], target, recipe)
        if attribute.is_coded:
            expected = [sum(share * p[value] for share, p in parts) for value in attribute.values]
        else:
            expected = sum(share * mean for share, mean in parts)
        assert got[row] == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_the_gradient_is_the_slope_of_the_loss():
    model = Cobweb().fit(random_rows(0, 80, holes=0))
    target = model.schema_.attribute("w0")
    engine, recipe = model.predictor.engine(target), model.predictor.recipe(target)
    mixed, weights = engine.explore(model.predictor.stored, recipe, True), engine.vector(recipe.mix)
    fixed = (
        mixed.slots,
        mixed.terms,
        mixed.lengths,
        np.exp(mixed.terms[..., engine.lane]),
        np.ones(80),
    )
    gradient = np.zeros_like(weights)
    mixture.loss(*fixed, weights, gradient)
    for place in [*engine.lanes.values(), -3, -2, -1]:
        step = 1e-5 * np.eye(len(weights))[place]
        up, down = (mixture.loss(*fixed, weights + s, 0 * step) for s in (step, -step))
        assert gradient[place] == pytest.approx((up - down) / 2e-5, abs=0.01)


def test_minimise_finds_the_bottom_of_a_narrow_valley():
    curvature, bottom = np.array([1, 30, 0.3]), np.array([2, -1, 3])
    value, point = minimise(
        lambda x: (curvature @ (x - bottom) ** 2, 2 * curvature * (x - bottom)), np.zeros(3), 40
    )
    assert value < 1e-3
    assert point == pytest.approx(bottom, abs=0.05)
