"""What a long column shows about its kind, gathered batch by batch in bounded memory."""

import polars as pl

from sortal.files.columns import Cells
from sortal.files.numerals import ANY_NUMBER

# Up to so many different values are counted exactly.
MOST_NUMBERS, MOST_WORDS = 2_000, 200_000

_START = 1000  # the first cells, which `Cells` and `kinds` look at in their order
_OF_A_SHAPE = 30
_RAW = pl.col("raw")
_IS_PLAIN = _RAW.cast(pl.Float64, strict=False).is_finite().fill_null(False)

# Values of one shape weigh alike in every decision of `kinds`.
_NUMBER_SHAPE = pl.struct(
    whole=_RAW.cast(pl.Int64, strict=False).is_not_null(),
    padded=_RAW.str.contains(r"^0[0-9]"),
    digits=_RAW.str.contains(r"^[+-]?[0-9]+$"),
    grouped=_RAW.str.contains(r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"),
    round=_RAW.str.ends_with("0"),
    length=_RAW.str.len_bytes(),
)
_DIGITS = (
    _RAW.str.head(40)
    .str.replace(r"00:00(?::00)?\b", "@")  # midnight
    .str.replace_all(r"\b(?:1[3-9]|[23][0-9])\b", "#")  # no month
    .str.replace_all("[0-9]", "9")
)
_WORD_SHAPE = (
    pl.when(_RAW.str.contains(ANY_NUMBER))  # its letters are a currency
    .then(_DIGITS)
    .otherwise(_DIGITS.str.replace_all("[a-z]+", "a").str.replace_all("[A-Z]+", "A"))
)


class Evidence:
    """A column's first cells and its values' counts. Of too many values, a few of each shape."""

    def __init__(self, name: str) -> None:
        self._start = pl.Series(name, dtype=pl.String)
        self._numbers = self._words = pl.DataFrame(schema={"raw": pl.String, "count": pl.Int64})
        self._many_numbers = self._many_words = False

    @property
    def is_crowded(self) -> bool:
        return self._many_numbers or self._many_words

    def add(self, text: pl.Series) -> None:
        if len(self._start) < _START:
            self._start = pl.concat([self._start, text.head(_START - len(self._start))])
        cells = text.drop_nulls().to_frame("raw").with_columns(count=pl.lit(1, pl.Int64))
        counts = _summed(cells)
        self._numbers = _summed(pl.concat([self._numbers, counts.filter(_IS_PLAIN)]))
        self._words = _summed(pl.concat([self._words, counts.filter(~_IS_PLAIN)]))
        self._many_numbers |= self._numbers.height > MOST_NUMBERS
        self._many_words |= self._words.height > MOST_WORDS
        if self._many_numbers:
            self._numbers = _thinned(self._numbers, _NUMBER_SHAPE)
        if self._many_words:
            self._words = _thinned(self._words, _WORD_SHAPE)
        self._start, self._numbers, self._words = (
            _copied(self._start.to_frame()).to_series(),
            _copied(self._numbers),
            _copied(self._words),
        )

    def cells(self) -> Cells:
        counts = pl.concat([self._numbers, self._words])
        return Cells(pl.concat([self._start, counts["raw"]]), counts)


def _summed(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("raw", maintain_order=True).sum()


def _thinned(counts: pl.DataFrame, shape: pl.Expr) -> pl.DataFrame:
    """The first values of each shape. The very first takes over the counts of those dropped."""
    count, place = pl.col("count"), pl.col("place")
    dropped = (count * (place >= _OF_A_SHAPE)).sum().over("shape")
    return (
        counts.with_columns(shape=shape.hash())
        .with_columns(place=pl.int_range(pl.len()).over("shape"))
        .with_columns(count + dropped * (place == 0))
        .filter(place < _OF_A_SHAPE)
        .select("raw", "count")
        .head(MOST_WORDS)
    )


def _copied(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that is only selected from a batch would keep the whole batch in memory."""
    return frame.with_columns(pl.col(pl.String) + "").rechunk()
