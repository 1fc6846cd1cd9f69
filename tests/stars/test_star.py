import random
from itertools import product

import pytest
from reference import stars as reference

import sortal


def problem(seed):
    draw = random.Random(seed)
    columns = draw.sample(sorted(reference.VALUES), 3)
    choices = {c: reference.VALUES[c] + [None] * draw.randrange(2) for c in columns}
    rows = [{c: draw.choice(choices[c]) for c in columns} for _ in range(draw.randint(4, 12))]
    # Numbers and holes are part of the space only if some row has them.
    space = {
        c: [v for v in choices[c] if (c != "x" and v is not None) or any(r[c] == v for r in rows)]
        for c in columns
    }
    if "tags" in space:  # and so are members
        members = frozenset().union(*(row["tags"] or () for row in rows))
        space["tags"] = [tags for tags in space["tags"] if not tags or tags <= members]
    n_positives = draw.choice([1, 1, 2, 3])
    return space, rows[:n_positives], rows[n_positives:]


def extents(rules, space):
    points = list(product(*space.values()))
    rows = [dict(zip(space, point, strict=True)) for point in points]
    return [frozenset(p for p, c in zip(points, r.covers(rows), strict=True) if c) for r in rules]


@pytest.mark.parametrize("seed", range(250))
def test_stars_equal_brute_force(seed):
    space, positives, negatives = problem(seed)
    wanted = reference.star(space, positives, negatives)
    whole = sortal.star(positives, negatives, kinds=reference.KINDS)
    assert set(extents(whole, space)) == wanted
    assert len(whole) == len(wanted)
    assert sortal.star(positives, negatives, 2, exact=True, kinds=reference.KINDS) == whole[:2]
    bounded = sortal.star(positives, negatives, 2, kinds=reference.KINDS)
    assert set(bounded) <= set(whole)
    assert min(len(whole), 1) <= len(bounded) <= 2


SEED = {"a": "x", "b": "x", "c": "x", "n": 1.5}
NEGATIVES = [{"a": "y", "b": "y", "c": "x", "n": 1.5}, {"a": "y", "b": "x", "c": "y", "n": 3}]


def texts(**arguments):
    return [str(rule) for rule in sortal.star(SEED, NEGATIVES, conditions="equality", **arguments)]


@pytest.mark.parametrize("size", [None, 3])
def test_equality_takes_the_seeds_own_values(size):
    assert texts(max_size=size) == ["a is x", "b is x and c is x", "b is x and n = 1.5"]


@pytest.mark.parametrize("bound", [{}, {"max_size": 3}, {"max_size": 1, "exact": True}])
def test_the_lef_orders_the_star(bound):
    others = [{"a": "z", "b": "x", "c": "x", "n": 0}] * 10 + [{**SEED, "b": "z"}] * 9
    assert texts(others=others, **bound)[0] == "b is x and c is x"
    assert texts(others=others, lef=[("positives", 0.1), "conditions"], **bound)[0] == "a is x"
    assert texts(lef=["cost"], costs={"a": 5, "c": 2}, **bound)[0] == "b is x and n = 1.5"
    assert texts(lef=[lambda rule: "n =" in str(rule)], **bound)[0] == "b is x and n = 1.5"


def test_a_huge_star_is_refused_but_its_best_rules_are_found():
    seed = {f"c{i}": "x" for i in range(40)}
    negatives = [seed | {f"c{i}": "y", f"c{i + 1}": "y"} for i in range(0, 40, 2)]
    with pytest.raises(sortal.SortalError, match="max_size"):
        sortal.star(seed, negatives)
    assert [len(rule.conditions) for rule in sortal.star(seed, negatives, 3)] == [20] * 3


def test_no_negatives_and_a_contradiction():
    assert sortal.star(SEED, []) == [sortal.Rule()]
    assert sortal.star(SEED, [SEED]) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"max_size": 0}, "max_size"),
        ({"lef": ["beauty"]}, "beauty"),
        ({"lef": [("cost", -1)]}, "tolerance"),
        ({"lef": [lambda rule: None]}, "finite number"),
        ({"costs": {"z": 1}}, "'z'"),
        ({"kinds": {"a": {"cycle": ["x"]}}}, "'y'.*cycle"),
        ({"kinds": {"a": {"taxonomy": {"x": ["y"], "y": ["x"]}}}}, "own ancestor"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(sortal.SortalError, match=cause):
        sortal.star(SEED, NEGATIVES, **arguments)
