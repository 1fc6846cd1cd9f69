"""Each column of a file at a glance: its kind, holes, and range or commonest values."""

from dataclasses import dataclass

import polars as pl

from sortal.files.batches import TableFile

# In a large file, the values of a column are no longer counted once there are more.
MOST_COUNTED = 100_000

_WIDTH = 36


@dataclass(frozen=True)
class Profile:
    name: str
    kind: str
    holes: int
    distinct: int
    is_exact: bool
    """If not, there are more values than `distinct`, and the commonest are of the first rows."""
    values: list[str]
    """The least and the greatest number or date, or else the commonest values."""

    @property
    def shown(self) -> str:
        if self.kind in ("numeric", "date"):
            return " to ".join(self.values)
        text = ", ".join(self.values) + ", ..." * (self.distinct > len(self.values))
        return text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."


def profiles(file: TableFile) -> list[Profile]:
    names = file.first.table.columns
    holes, crowded = dict.fromkeys(names, 0), set[str]()
    counts: dict[str, list[pl.DataFrame]] = {name: [] for name in names}
    ends: dict[str, list[pl.DataFrame]] = {name: [] for name in names}
    for source in file.sources():
        for column in source.table:
            name, cells = column.name, column.drop_nulls().to_frame("value")
            holes[name] += column.null_count()
            if column.dtype not in (pl.String, pl.Boolean):
                ends[name] += [cells.min(), cells.max()]
            if name not in crowded:
                both = pl.concat([*counts[name], cells.with_columns(n=pl.lit(1, pl.Int64))])
                counts[name] = [both.group_by("value").sum()]
                if file.is_large and counts[name][0].height > MOST_COUNTED:
                    crowded.add(name)
    return [_profile(n, holes[n], counts[n][0], ends[n], n not in crowded) for n in names]


def _profile(
    name: str, holes: int, counts: pl.DataFrame, ends: list[pl.DataFrame], is_exact: bool
) -> Profile:
    dtype = counts["value"].dtype
    kind = "numeric" if dtype.is_numeric() else "date" if dtype.is_temporal() else "nominal"
    kind = "empty" if counts.is_empty() else "boolean" if dtype == pl.Boolean else kind
    if ends:
        both = pl.concat(ends)
        values = pl.concat([both.min(), both.max()]).unique(maintain_order=True).drop_nulls()
    else:
        values = counts.sort("n", "value", descending=[True, False]).head(5)
    texts = [str(value) for value in values["value"]]
    return Profile(name, kind, holes, counts.height if is_exact else MOST_COUNTED, is_exact, texts)
