import json
from pathlib import Path

import polars as pl

AGES = [f"P-{i * 7919},{20 + i * 4 // 5},{'ab'[i % 2]}" for i in range(50)]


def test_a_row_is_named_by_its_line_in_the_file(sortal_command):
    lines = ["Export", "", "id,age,shop", *AGES[:20], "", "P-1,250,a", "P-2,,", *AGES[20:]]
    Path("t.csv").write_text("\n".join(lines))
    run = sortal_command("unusual", "t.csv", "-n", 3, "-o", "out.csv")
    assert run.out.splitlines()[3].split()[::2][:2] == ["25", "age"]
    assert len(run.out.splitlines()) == 6
    assert "Left out 'id'" in run.err
    found = pl.read_csv("out.csv")
    assert (found["surprise"].arg_max(), found["odd_value"][20]) == (20, "250")
    assert found["surprise"].is_null().arg_true().to_list() == [21]


def test_a_saved_model_finds_an_unseen_value(sortal_command):
    Path("t.csv").write_text("\n".join(["id,age,shop", *AGES]))
    sortal_command("cluster", "t.csv", "--save", "m")
    Path("new.csv").write_text("age,shop\n30,A\n40,\x1b[2J\n")
    first = json.loads(sortal_command("unusual", "new.csv", "--model", "m", "--json").out)[0]
    assert (first["line"], first["column"], first["kind"]) == (3, "shop", "unseen value")
    assert "\x1b" not in sortal_command("unusual", "new.csv", "--model", "m").out
