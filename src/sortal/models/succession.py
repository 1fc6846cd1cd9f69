"""Follow a tree's groups through more learning, so that their numbers and names last."""

from collections import Counter
from itertools import count
from typing import NamedTuple

from sortal.cobweb.concept import Concept
from sortal.models.cobweb import Cobweb

# No concept has this id. Its entry in the numbers keeps a retired one from being given again.
_HIGHEST = "-1"


class GroupChange(NamedTuple):
    group: int
    name: str | None
    rows_before: float  # 0 for a new number
    rows: float  # 0 for a number that is retired
    change: str  # such as "grew", or "merged with 2"


class Succession:
    """Made before the model learns; `settle` is called after."""

    def __init__(self, model: Cobweb) -> None:
        self._model, tree = model, model.hierarchy.tree
        numbers, groups = model.group_numbers_.tolist(), model.groups_
        self._names = dict(zip(numbers, model.group_names_, strict=True))
        self._sizes = {n: group.size for n, group in zip(numbers, groups, strict=True)}
        self._tops = {group.id: n for n, group in zip(numbers, groups, strict=True)}
        self._highest = max([*numbers, *model.hierarchy.kept.get("numbers", {}).values()])
        self._homes: dict[int, tuple[int, float]] = {}
        for number, group in zip(numbers, groups, strict=True):
            nodes = tree.at[tree.walk(group.node)[0]]
            weights = ((number, weight) for weight in nodes["weight"].tolist())
            self._homes.update(zip(nodes["id"].tolist(), weights, strict=True))

    def _sources(self, group: Concept) -> Counter[int]:
        """How much of each earlier group is here. A concept's own rows never leave it."""
        found, waiting = Counter[int](), [group]
        while waiting:
            concept = waiting.pop()
            if concept.id in self._homes:
                number, weight = self._homes[concept.id]
                found[number] += weight  # type: ignore[assignment]
            else:
                waiting += concept.children
        return found

    def settle(self) -> list[GroupChange]:
        """A number goes to the group with most of its rows. Merged groups join their names."""
        model, groups = self._model.hierarchy, self._model.groups_
        sources = {group.id: self._sources(group) for group in groups}
        if not any(sources.values()):  # the root was the only group
            sources[max(groups, key=lambda group: group.size).id].update(self._sizes)
        heirs = {
            number: max(sources, key=lambda id: (self._tops.get(id) == number, sources[id][number]))
            for number in self._sizes
        }
        numbers, names, fresh = dict[int, int](), dict[int, str | None](), count(self._highest + 1)
        for id, own in sources.items():
            left = [number for number, _ in own.most_common() if heirs[number] == id]
            numbers[id] = left[0] if left else next(fresh)
            names[id] = " + ".join(filter(None, map(self._names.get, left))) or None
        model.kept = model.kept | {
            "numbers": {str(id): number for id, number in numbers.items()}
            | {_HIGHEST: max(self._highest, *numbers.values())},
            "names": {str(id): name for id, name in names.items() if name},
        }
        changes = [
            GroupChange(n, self._names[n], size, 0, f"merged into {numbers[heirs[n]]}")
            for n, size in self._sizes.items()
            if n not in numbers.values()
        ]
        for group in groups:
            number, own = numbers[group.id], sources[group.id]
            before = self._sizes.get(number, 0)
            parts = [numbers[id] for id in sources if id != group.id and sources[id][number]]
            change = _worded(number, own, heirs, group.id, parts, before, group.size)
            changes.append(GroupChange(number, names[group.id], before, group.size, change))
        return sorted(changes)


def _worded(
    number: int,
    sources: Counter[int],
    heirs: dict[int, int],
    id: int,
    parts: list[int],
    before: float,
    after: float,
) -> str:
    others = sorted(other for other in +sources if other != number)
    events = {
        "merged with": [other for other in others if heirs[other] == id],
        "took rows from" if before else "split from": [n for n in others if heirs[n] != id],
        "split, giving rows to": sorted(parts),
    }
    said = [f"{what} {', '.join(map(str, whom))}" for what, whom in events.items() if whom]
    if not (said or before):
        return "new"
    return "; ".join(said) or ("grew" if after > before else "faded" if after < before else "same")
