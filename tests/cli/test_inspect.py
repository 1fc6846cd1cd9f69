import json
from pathlib import Path


def test_each_column_and_what_was_assumed(sortal_command):
    rows = [f"{i + 1};{i},5;{['red', 'Red', 'red', '?'][i % 4]};{i + 1}.1.2024;" for i in range(24)]
    Path("t.csv").write_text("\n".join(["id;price;colour;day;spare", *rows]))
    found = json.loads(sortal_command("inspect", "t.csv", "--json").out)
    assert [(c["kind"], c["holes"], c["distinct"], c["left_out"]) for c in found["columns"]] == [
        ("numeric", 0, 24, "row number"),
        ("numeric", 0, 24, None),
        ("nominal", 6, 1, None),
        ("date", 0, 24, None),
        ("empty", 24, 0, None),
    ]
    shown = sortal_command("inspect", "t.csv").out
    for part in ("24 rows", "0.5 to 23.5", "2024-01-01 to 2024-01-24", "semicolons", "--keep id"):
        assert part in shown
