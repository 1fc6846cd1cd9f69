"""The space that stars are sought in: a table's rows as bins, and rules as masks over them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy

import numpy as np

from sortal.arrays import Codes, Flags, Floats, Ints
from sortal.logic import Condition, Rule
from sortal.logic.constructed import columns_of
from sortal.stars.binning import binned
from sortal.stars.features import HOLE, Feature, to_bits, to_flags
from sortal.stars.kernels.state import Bits, Grid
from sortal.table import Attribute, Table, Value
from sortal.table.reader import Reader

# A feature with more bins than this is tested row by row, not 64 rows at a time.
TALLEST_LADDER = 80
_BLOCK = 512  # words of a ladder that are built at once


def packed(flags: Flags) -> Bits:
    """A bitset of rows, or one for each line of flags."""
    n_rows = flags.shape[-1]
    padded = np.zeros((*flags.shape[:-1], -(-n_rows // 64) * 8), np.uint8)
    padded[..., : (n_rows + 7) // 8] = np.packbits(flags, -1, bitorder="little")
    return padded.view("<u8")


def unpacked(bits: Bits, n_rows: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), count=n_rows, bitorder="little").view(bool)


class Space:
    """Rows that share their bins and their label are merged, and their weights added.

    The merged rows lie in an order that depends only on their content and on `seed`; `places`
    has the place of each of the table's rows, and `points` is equal where the bins are.

    Parameters
    ----------
    labels : whole numbers from 0; they guide the choice of cuts if `most_cuts` limits those
    constructed : attributes to use beside the table's
    rules : rules that must have exact masks
    apart : rows that may share all their bins only if they share all their values
    even_cuts : so many more cuts than `most_cuts`, spread evenly whatever the labels
    merge : if false, the rows stay as they are, and in their order
    """

    def __init__(
        self,
        table: Table,
        labels: Ints,
        weights: Floats,
        *,
        most_cuts: int | None = None,
        constructed: Iterable[Attribute] = (),
        rules: Iterable[Rule] = (),
        apart: Flags | None = None,
        seed: int = 0,
        even_cuts: int = 0,
        merge: bool = True,
    ) -> None:
        given: dict[Attribute, list[Condition]] = {}
        for condition in (c for rule in rules for c in rule.conditions):
            given.setdefault(condition.attribute, []).append(condition)
        made = {a for a in (*constructed, *given) if columns_of(a) != (a,)}
        self.features: list[Feature] = []
        columns, found = [], []
        for group in (table.schema.attributes, made):
            for attribute in sorted(group, key=lambda a: a.name):
                own = [c for a in given if a.name == attribute.name for c in given[a]]
                column = len(self.features)
                for feature, bins in binned(
                    Reader(table), attribute, labels, most_cuts, apart, own, even_cuts
                ):
                    feature.has_holes = not bins.all()
                    self.features.append(feature)
                    columns.append(column)
                    found.append(bins.astype(np.min_scalar_type(feature.size)))
        self.starts = np.cumsum([0, *(feature.size for feature in self.features)])
        self.n_bins = int(self.starts[-1])
        random = np.random.default_rng(seed)
        keys = random.integers(-(2**63), 2**63, self.n_bins)
        points = np.zeros(len(table), np.int64)
        for start, bins in zip(self.starts, found, strict=False):
            points += keys[start:].take(bins)
        # Two of a million rows share a key by chance about once in forty million tables.
        row_keys = points + random.integers(-(2**63), 2**63, labels.max() + 1)[labels]
        row_keys = row_keys if merge else np.arange(len(table))
        order = np.argsort(row_keys)
        is_first = np.append(True, np.diff(row_keys[order]) != 0)
        rows, self.places = order[is_first], np.empty(len(table), np.int64)
        self.places[order] = is_first.cumsum() - 1
        self.points, self.labels = points[rows], labels[rows]
        self.weights: Floats = np.bincount(self.places, weights).astype(float)
        by_feature = np.empty((len(found), len(rows)), np.int32)
        for place, bins in enumerate(found):
            by_feature[place] = bins.take(rows)
            by_feature[place] += self.starts[place]
        spans = [feature.spans for feature in self.features]
        self.grid = Grid(
            self.starts,
            np.array([feature.shape for feature in self.features]),
            np.array(columns),
            np.cumsum([0, *map(len, spans)]),
            np.array([span for own in spans for span in own], np.int64).reshape(-1, 2),
            keys,
            *self._row_arrays(by_feature),
        )

    def _row_arrays(self, by_feature: Codes) -> tuple[Codes, Codes, Ints, Bits]:
        heights = np.array([f.size + 1 if f.size <= TALLEST_LADDER else 0 for f in self.features])
        firsts = heights.cumsum() - heights
        ladders = np.empty((heights.sum(), -(-by_feature.shape[1] // 64)), np.uint64)
        for bins, start, first, height in zip(
            by_feature, self.starts, firsts, heights, strict=False
        ):
            own, rungs = (bins - start).astype(np.uint8), np.arange(height, dtype=np.uint8)[:, None]
            for at in range(0, len(own), 64 * _BLOCK):
                below = packed(own[at : at + 64 * _BLOCK] < rungs)
                ladders[first : first + height, at // 64 : at // 64 + _BLOCK] = below
        return by_feature.T.copy(), by_feature, np.where(heights, firsts, -1), ladders

    def __len__(self) -> int:
        return len(self.labels)

    def without(self, dropped: Flags) -> "Space":
        """The same features over fewer merged rows. A row that went has the place -1."""
        other, kept = copy(self), ~dropped
        other.points, other.labels = self.points[kept], self.labels[kept]
        other.weights = self.weights[kept]
        other.places = np.where(kept, kept.cumsum() - 1, -1)[self.places]
        by_feature = np.ascontiguousarray(self.grid.by_feature[:, kept])
        other.grid = Grid(*self.grid[:6], *self._row_arrays(by_feature))
        return other

    def bins_of(self, rows: Ints | Sequence[int]) -> Flags:
        """The mask of the bins that some of these rows are in."""
        mask = np.zeros(self.n_bins, bool)
        mask[self.grid.by_row[rows]] = True
        return mask

    def get(self, mask: Flags, feature: int) -> int:
        return to_bits(mask[self.starts[feature] : self.starts[feature + 1]])

    def put(self, mask: Flags, feature: int, bits: int) -> None:
        start, end = self.starts[feature : feature + 2]
        mask[start:end] = to_flags(bits, int(end - start))

    def tested(self, mask: Flags) -> Iterator[tuple[int, Feature]]:
        """The features on which a mask excludes something."""
        for place in np.flatnonzero(~np.logical_and.reduceat(mask, self.starts[:-1])).tolist():
            yield place, self.features[place]

    def meets(self, masks: Flags, mask: Flags) -> Flags:
        """Whether some point of the space passes both, for one mask or each of several."""
        return np.asarray(np.logical_or.reduceat(masks & mask, self.starts[:-1], -1).all(-1))

    def rule(self, mask: Flags, label: Value | None = None) -> Rule:
        tested = self.tested(mask)
        return Rule(tuple(feature.condition(self.get(mask, at)) for at, feature in tested), label)

    def mask(self, rule: Rule) -> Flags:
        mask = np.ones(self.n_bins, bool)
        for condition in rule.conditions:
            for place, feature in enumerate(self.features):
                if feature.attribute.name == condition.column:
                    self.put(mask, place, feature.bits(condition))
        return mask

    def without_idle_holes(self, mask: Flags) -> Flags:
        """The mask with "or missing" left only on the columns where some row has a hole."""
        mask = mask.copy()
        for place, feature in self.tested(mask):
            if not feature.has_holes:
                self.put(mask, place, self.get(mask, place) & ~HOLE)
        return mask

    def plainest(self, mask: Flags) -> Flags:
        """A mask of the same rows that reads best: "is b" rather than "is not a", if as short."""
        mask = self.without_idle_holes(mask)
        for place, feature in self.tested(mask):
            start, end = self.starts[place : place + 2]
            if feature.is_open and 2 * mask[start + 1 : end - 1].sum() <= len(feature.values):
                mask[end - 1] = False
        return mask

    def costs(self, by_column: Mapping[str, float]) -> Floats:
        """The cost of testing each feature. A column costs 1 unless it is listed."""
        columns = (columns_of(feature.attribute) for feature in self.features)
        return np.array([sum(by_column.get(a.name, 1.0) for a in own) for own in columns], float)
