"""Tables with every kind of column and awkward names, and a way to run SQL on them."""

import json
import random
import sqlite3
from datetime import datetime, timedelta

import duckdb
import polars as pl

ODD = 'it\'s "odd"; --'
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri"]
KINDS = {
    "size": ["S", "M", "L", "XL"],
    "day": {"cycle": DAYS},
    "pet": {"taxonomy": {"animal": {"mammal": ["cat", "dog"], "bird": ["hen", "owl"]}}},
    "path": {"set": ";"},
}
WORDS = ["'); DROP TABLE t; --", 'a"b\\', "missing", "12", "é\n\x1b[0m"]


def mixed(seed, n_rows=150, noise=0.1, unseen=False):
    draw, start = random.Random(seed), datetime(2024, 1, 1)
    choices = {
        ODD: WORDS + ["new"] * unseen,
        "twin": WORDS[:3] + ["new"] * unseen,
        "third": WORDS[:3],
        "x": [i / 10 for i in range(-5, 12)] + [0.1 + 0.2, float("nan")],
        "z": list(range(-1, 2)),
        "flag": [True, False],
        "size": KINDS["size"] + ["XXL"] * unseen,
        "day": DAYS,
        "pet": ["cat", "dog", "hen", "owl", "bird"] + ["eel"] * unseen,
        "when": [start + timedelta(days=d, microseconds=m) for d in range(4) for m in (-1, 0, 7)],
        "value": [[], ["a"], ["a", "b'"], ["b'", "c"]] + [["d"]] * unseen,
        "path": ["", "p", "p; q", "q ;r", "pq"],
    }
    cells = {
        name: [None if draw.random() < 0.1 else draw.choice(own) for _ in range(n_rows)]
        for name, own in choices.items()
    }
    labels = []
    for row in (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)):
        facts = [
            row[ODD] == row["twin"],
            (row["x"] or 0) > (row["z"] or 0),
            row["pet"] in ("cat", "dog") and row["day"] in ("Fri", "Mon"),
            "a" in (row["value"] or ()) and row["size"] in ("L", "XL", None),
            row["when"] is not None and row["when"] > start + timedelta(days=2),
            [row[ODD], row["twin"], row["third"]].count(WORDS[0]) == 1,
        ]
        number = facts[seed % 6] + facts[(seed + 1) % 6] * (1 + seed % 2)
        labels.append(
            ["n'o", "yes", "or"][draw.randrange(3) if draw.random() < noise else number % 3]
        )
    return pl.DataFrame(cells), labels


def by_sqlite(expression, table):
    database = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.columns)
    database.execute(f"CREATE TABLE t ({names})")
    stored = {list: json.dumps, datetime: datetime.isoformat}
    rows = [[stored.get(type(cell), lambda c: c)(cell) for cell in row] for row in table.rows()]
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.width)})", rows)
    return [label for (label,) in database.execute(f"SELECT {expression} FROM t ORDER BY rowid")]


def by_duckdb(expression, table):
    with duckdb.connect() as database:
        database.register("t", table.to_arrow())
        return [label for (label,) in database.execute(f"SELECT {expression} FROM t").fetchall()]


DATABASES = {"sqlite": by_sqlite, "duckdb": by_duckdb}
