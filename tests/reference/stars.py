"""Stars by brute force, over columns small enough to list every condition."""

from itertools import combinations, product

DAYS = ["mon", "tue", "wed", "thu"]
SIZES = ["S", "M", "L"]
PETS = {"mammal": ["cat", "dog"], "bird": ["hen"]}
KINDS = {"size": SIZES, "day": {"cycle": DAYS}, "pet": {"taxonomy": PETS}, "tags": "set"}
KINDS |= {"colour": "nominal", "x": "numeric"}


def subsets(items):
    return [frozenset(part) for n in range(len(items) + 1) for part in combinations(items, n)]


VALUES = {
    "colour": ["red", "green", "blue"],
    "x": [1, 2, 3, 4],
    "size": SIZES,
    "day": DAYS,
    "pet": ["cat", "dog", "hen", "mammal", "bird"],
    "tags": subsets("ab"),
}


def conditions(column, values):
    """Every set of the listed values that one condition can admit."""
    known = [value for value in values if value is not None]
    if column == "colour":
        found = subsets(known)
    elif column == "pet":
        found = [{pet} for pet in known] + [{node, *below} for node, below in PETS.items()]
    elif column == "tags":
        pairs = product(subsets("ab"), repeat=2)
        found = [{s for s in known if has <= s and not lacks & s} for has, lacks in pairs]
    else:
        line = known * (2 if column == "day" else 1)
        found = [line[start:end] for end in range(len(line) + 1) for start in range(end)]
    plain = {frozenset(own) & frozenset(known) for own in (*found, (), known)}
    return plain | {own | {None} for own in plain if None in values}


def star(space, positives, negatives):
    """The maximal consistent rules, each as the set of the points of `space` that it covers."""
    options = [
        [own for own in conditions(column, values) if all(p[column] in own for p in positives)]
        for column, values in space.items()
    ]
    consistent = [
        rule
        for rule in product(*options)
        if not any(all(n[c] in own for c, own in zip(space, rule, strict=True)) for n in negatives)
    ]
    maximal = []
    for rule in sorted(consistent, key=lambda rule: -sum(map(len, rule))):
        if not any(all(a <= b for a, b in zip(rule, wider, strict=True)) for wider in maximal):
            maximal.append(rule)
    return {frozenset(product(*rule)) for rule in maximal}
