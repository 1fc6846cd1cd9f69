"""How well labels match the truth, as a table of classes against predictions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sortal.errors import SortalError
from sortal.table.schema import value_name

MOST_CLASSES = 30
OTHERS = "other classes"


class ClassRow(NamedTuple):
    label: str
    size: int
    right: int
    predicted: list[int]  # as each of the classes


class Results(NamedTuple):
    of: str
    n_rows: int
    accuracy: float
    baseline: float
    classes: list[ClassRow]
    is_held_out: bool = False


def results_of(of: str, truth: Iterable[Any], predicted: Iterable[Any], least: int) -> Results:
    pairs: Counter[tuple[str, str]] = Counter()
    for (actual, guess), n in Counter(zip(truth, predicted, strict=True)).items():
        pairs[value_name(actual), value_name(guess)] += n
    return _tabulated(of, pairs, least)


def held_out_results(held_out: Any, least: int) -> Results:
    """From what `models.validation` gives. Its `confusion` has a line for each of `classes`."""
    pairs: Counter[tuple[str, str]] = Counter()
    try:
        if not isinstance(held_out, Mapping):
            raise TypeError
        labels = [value_name(c["label"]) for c in held_out["classes"]]
        for place, label in enumerate(labels):
            for guess, n in zip(labels, held_out["confusion"][place], strict=True):
                pairs[label, guess] = int(n)
        folds = f", in {int(held_out['folds'])} folds" if "folds" in held_out else ""
        return _tabulated(f"held-out rows{folds}", pairs, least)._replace(is_held_out=True)
    except (TypeError, LookupError, ValueError, ZeroDivisionError):
        raise SortalError(
            "held_out must be a pair (X, y) of rows that were not learned from, or the result of "
            "sortal.models.validation.cross_validated."
        ) from None


def _tabulated(of: str, pairs: Counter[tuple[str, str]], least: int) -> Results:
    """Rare classes share one line, without names."""
    sizes: Counter[str] = Counter()
    for (actual, _), n in pairs.items():
        sizes[actual] += n
    named = sorted(label for label, n in sizes.most_common(MOST_CLASSES) if n >= least)
    places = {label: place for place, label in enumerate(named)}
    counts = [[0] * (len(named) + 1) for _ in range(len(named) + 1)]
    right = [0] * len(counts)
    for (actual, guess), n in pairs.items():
        counts[places.get(actual, -1)][places.get(guess, -1)] += n
        right[places.get(actual, -1)] += n * (actual == guess)
    has_others = any(counts[-1]) or any(line[-1] for line in counts)
    labels = [*named, *[OTHERS] * has_others]
    classes = [
        ClassRow(label, sum(line), hits, line[: len(labels)])
        for label, line, hits in zip(labels, counts, right, strict=False)
    ]
    total = sizes.total()
    return Results(of, total, sum(right) / total, max(sizes.values()) / total, classes)
