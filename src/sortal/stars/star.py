"""STAR(P|N) and STAR(P|N,s) of rows that a user gives, or of an encoded table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

import numpy as np

from sortal.arguments import require_choice, require_count
from sortal.arrays import Flags, Floats, Ints
from sortal.errors import SortalError
from sortal.logic import Rule
from sortal.stars.exact import Extension, Partial
from sortal.stars.features import HOLE
from sortal.stars.kernels import state
from sortal.stars.lef import LEF, Criteria, column_costs
from sortal.stars.search import CONSISTENT, Search
from sortal.stars.space import Space, packed, unpacked
from sortal.table import Kinds, Table, learn

DEFAULT_LEF = ("positives", "conditions")

# Widening can change the order, so this many times the rules asked for are widened.
SPARE = 3

# The roles of a table's rows in `star_of`.
SEED, NEGATIVE, OTHER = range(3)

# Scores that specialising a rule can only make worse.
_MONOTONE = (state.NEW, state.POSITIVES, state.CONDITIONS, state.COST)


def star(
    positives: Any,
    negatives: Any,
    max_size: int | None = None,
    lef: Criteria = DEFAULT_LEF,
    conditions: str = "general",
    *,
    exact: bool = False,
    others: Any = None,
    costs: Mapping[Any, float] | None = None,
    kinds: Kinds | None = None,
    ignore: Iterable[Any] | None = None,
) -> list[Rule]:
    """The maximally general rules that cover every positive and no negative, best first.

    Parameters
    ----------
    positives, negatives : tables; a dict is one row
    max_size : int or None
        Keep so many rules at each step of the search. None gives the whole star.
    lef : list
        Criteria, each a name or a function of a rule, alone or paired with a tolerance.
    conditions : "general" or "equality"
        Sets, intervals, arcs and ancestors; or only values that all the positives share.
    exact : bool
        Give the true best `max_size` rules of the whole star.
    others : table or None
        Further positives, which a rule need not cover but is credited for.
    costs : dict or None
        What each column adds to the criterion "cost"; 1 unless listed.

    Examples
    --------
    >>> star({"colour": "red", "size": 1}, {"colour": "blue", "size": 9})
    [<Rule colour is not blue>, <Rule size < 5>]
    """
    require_count("max_size", max_size)
    require_choice("conditions", conditions, ("general", "equality"))
    evaluation, parts, schema = LEF(lef), {}, None
    if _is_empty(positives):
        raise SortalError("A star needs at least one positive row.")
    for role, X in ((SEED, positives), (NEGATIVE, negatives), (OTHER, others)):
        if not _is_empty(X):
            parts[role] = learn(X, schema, kinds, ignore, sets=True, allow_empty=True)
            schema = parts[role].schema
    assert schema is not None
    if not schema.attributes:
        raise SortalError("The rows have no usable column: each is ignored or holds only holes.")
    table = Table.joined([part.widened(schema) for part in parts.values()])
    roles = np.repeat(list(parts), list(map(len, parts.values())))
    by_column = column_costs(costs, schema)
    return star_of(table, roles, max_size, evaluation, conditions == "equality", exact, by_column)


def _is_empty(X: Any) -> bool:
    return X is None or (hasattr(X, "__len__") and not isinstance(X, Mapping) and len(X) == 0)


def star_of(
    table: Table,
    roles: Ints,
    max_size: int | None,
    lef: LEF,
    equality: bool = False,
    exact: bool = False,
    costs: Mapping[str, float] | None = None,
    weights: Floats | None = None,
) -> list[Rule]:
    """As `star`, for an encoded table in which each row is a SEED, a NEGATIVE or an OTHER."""
    space = Space(table, roles, np.ones(len(table)) if weights is None else weights)
    is_negative = space.labels == NEGATIVE
    is_exact = exact or max_size is None
    search = Search(space, 1 if is_exact else int(max_size or 1), lef, costs)
    search.aim = CONSISTENT._replace(equality=equality)
    search.pose(packed(~is_negative), packed(is_negative))
    required = space.bins_of(np.flatnonzero(space.labels == SEED))
    if required[space.grid.by_row[is_negative]].all(1).any():
        return []
    for feature in space.features:
        feature.is_pointwise = equality
    masks = [] if is_exact else _widest(search, required)
    if not masks:  # on a cycle, an early arc can leave the beam no way to go on
        extension = Extension(space, required, is_negative, equality)
        if is_exact:
            masks = _best_of_all(search, extension, max_size)
        else:
            masks = list(islice(_complete(search, extension), max_size))
    found = {space.rule(space.without_idle_holes(m)): search.assess(m).scores for m in masks}
    rules = sorted(found, key=str)
    scores = np.array([found[rule] for rule in rules])
    return [
        replace(rules[at], support=float(scores[at, state.POSITIVES]), precision=1.0)
        for at in islice(lef.ranking(scores), max_size)
    ]


def _widest(search: Search, required: Flags) -> list[Flags]:
    """The bounded search's best rules, widened. That is dear, and it finds many in a wide table."""
    found = search.star(required)
    masks: dict[bytes, Flags] = {}
    for at in search.ranking(found) if found else ():
        if not _hides_a_set(search, mask := search.widened(found[at].mask)):
            masks[mask.tobytes()] = mask
        if len(masks) >= SPARE * search.width:
            break
    return list(masks.values())


def _complete(search: Search, extension: Extension) -> Iterator[Flags]:
    masks = (extension.mask(rule) for _, rule in extension.star() if rule is not None)
    return (mask for mask in masks if not _hides_a_set(search, mask))


def _best_of_all(search: Search, extension: Extension, size: int | None) -> list[Flags]:
    """Enough of the whole star to hold its best `size` rules."""
    lef = search.lef
    steps = zip(lef.places, lef.signs, lef.tolerances, strict=True)
    leading = list(takewhile(lambda step: step[0] in _MONOTONE and not step[2], steps))
    if size is None or not leading or any(f.member is not None for f in search.space.features):
        return list(_complete(search, extension))

    def rank(rule: Partial) -> tuple[float, ...]:
        extension.work += 3 + len(search.space) // 2000
        scores = search.assess(extension.mask(rule), functions=False).scores
        return tuple(round(-sign * scores[place], 9) for place, sign, _ in leading)

    masks: list[Flags] = []
    worst: tuple[float, ...] = ()
    for own, rule in extension.star(rank):
        if len(masks) >= size and own > worst:
            break
        if rule is not None:
            masks.append(extension.mask(rule))
            worst = own
    return masks


def _hides_a_set(search: Search, mask: Flags) -> bool:
    """Whether "is missing" on a set-valued column could also admit some set.

    Members are widened one by one, which cannot find such a set.
    """
    space = search.space
    for place, feature in () if search.aim.equality else space.tested(mask):
        if feature.member is not None and space.get(mask, place) == HOLE:
            members = np.flatnonzero(space.grid.columns == space.grid.columns[place])
            freed = mask.copy()
            freed[space.starts[members[0]] : space.starts[members[-1] + 1]] = True
            rows = unpacked(search.assess(freed, functions=False).cover, len(space))
            sets = space.grid.by_row[rows & (space.labels == NEGATIVE)][:, members]
            if feature.member != "" and len(np.unique(sets, axis=0)) < 2 ** len(members):
                return True
    return False
