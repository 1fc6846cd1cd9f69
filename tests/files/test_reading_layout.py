"""Separators, encodings, and the rows around a table."""

import gzip
import io

import pytest

from sortal.errors import SortalWarning, TableError
from sortal.files import limits
from sortal.files.reading import ReadOptions, read_table

HEAD = "city,kind,size,price\n"
BODY = 'Zürich,a,10,1.5\n"Paris, TX",b,20,2.25\nOslo,a,35,4.0\nLima,b,5,0.5\n'
CLEAN = HEAD + BODY
TABLE = {
    "city": ["Zürich", "Paris, TX", "Oslo", "Lima"],
    "kind": ["a", "b", "a", "b"],
    "size": [10, 20, 35, 5],
    "price": [1.5, 2.25, 4.0, 0.5],
}


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"{separator} TX", ", TX")


SAME = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "continental": separated(";").replace(".", ","),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces": separated(" , "),
    "single quotes": CLEAN.replace('"', "'"),
    "hint": "sep=;\n" + separated(";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1),
    "no last end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": separated("\t").encode("utf-16"),
    "utf-16 big": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank start": "\n\n" + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty end": CLEAN + ",,,\n  \n\n",
}
NOTED = {
    "title": ("Sales, 2024\n\n" + CLEAN, "above the table"),
    "padded title": ("Sales,,,\n,,,\n" + CLEAN, "above the table"),
    "export notes": ("Report,Sales,v2\nRows,4\nDate,2024-01-31\n" + CLEAN, "2 more above"),
    "comment": ("# made by us, for you, today\n" + CLEAN, "above the table"),
    "groups": ("Place,,Sale,\n" + CLEAN, "above the table"),
    "full groups": ("Place,Place,Sale,Sale\n" + CLEAN, "above the table"),
    "units": (HEAD + ",,m2,EUR\n" + BODY, "line 2, which gives units"),
    "no units": (HEAD + ",,-,-\n" + BODY, "units"),
    "odd units": (HEAD + ",,acres,francs\n" + BODY, "units"),
    "gap": (CLEAN.replace("Oslo", "\n,,,\nOslo"), "line 4 and 1 more"),
    "total": (CLEAN + "Total,,70,8.25\n", "line 6, a row of totals"),
    "total and mean": (CLEAN + "\nSum,,70,8.25\nMean,,17.5,2.06\n", "line 7, a row of totals"),
    "subtotals": (
        CLEAN.replace("Oslo", "North total,,30,3.75\nOslo")
        + "South total,,40,4.5\nTotal,all,70,8.25",
        "subtotals: line 4 and 1 more",
    ),
    "bare total": (CLEAN + ",,70,8.25\n", "totals"),
    "footnotes": (CLEAN + "\nPrices are before tax\nSource: us\n", "footnote"),
    "joined": (CLEAN.replace("Oslo", HEAD + "Oslo"), "repeated header on line 4"),
}


def columns(source):
    return source.table.to_dict(as_series=False)


@pytest.mark.parametrize("form", SAME)
def test_a_form_gives_the_clean_table(read, form):
    assert columns(read(SAME[form])) == TABLE


@pytest.mark.parametrize("form", NOTED)
def test_rows_that_are_not_data_are_left_out_aloud(read, form):
    content, note = NOTED[form]
    source = read(content)
    assert columns(source) == TABLE
    assert note in " ".join(source.notes)


def test_a_short_row_is_noted(read):
    assert read(CLEAN + "Rome,a").notes == ["Too few fields, so the last cells are holes: line 6."]


def test_a_clean_file_has_no_notes(read):
    assert read(CLEAN).notes == []


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
def test_standard_input_and_open_files(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAME["gzip"])))
    for source in ("-", io.StringIO(CLEAN), io.BytesIO(SAME["cp1252"])):
        assert read_table(source).to_dict(as_series=False) == TABLE


def test_lines_count_titles_gaps_and_breaks_in_cells(read):
    source = read('Title\n\na,b,c\n"x\ny",1,2\n\nz,3,4\n', name="a [1].CSV")
    assert [source.line(0), source.line(1), source.place(1)] == [4, 7, "line 7"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            'a,b\n5" nail,1\nscrew,2\n6" nail,3\n',
            {"a": ['5" nail', "screw", '6" nail'], "b": [1, 2, 3]},
        ),
        ('a,b\n"Big" Jim,1\n"say ""hi""",2\n', {"a": ['"Big" Jim', 'say "hi"'], "b": [1, 2]}),
        ("a,b\n'tis,1\nO'Neil,2\nboys',3\n", {"a": ["'tis", "O'Neil", "boys'"], "b": [1, 2, 3]}),
        ('a,b\r"x\ry",1\r', {"a": ["x\ry"], "b": [1]}),
        ("a,b\nx;y;z,1\np;q;r,2\n", {"a": ["x;y;z", "p;q;r"], "b": [1, 2]}),
        ("a\n1\n\n3\n", {"a": [1, None, 3]}),
        ("a\nred\nblue\n", {"a": ["red", "blue"]}),
        ("a,b\nx,y\n", {"a": ["x"], "b": ["y"]}),
        ("a,b\n1,2\n3\n", {"a": [1, 3], "b": [2, None]}),
        ("a,b\nNA,NA\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b\n1,\n2,\n", {"a": [1, 2], "b": [None, None]}),
        (",x\n0,5\n1,7\n", {"column_1": [0, 1], "x": [5, 7]}),
        (",x\nr,red\ns,blue\n", {"column_1": ["r", "s"], "x": ["red", "blue"]}),
        (
            "1,,\n2,5,9\n4,5,1\n",
            {"column_1": [1, 2, 4], "column_2": [None, 5, 5], "column_3": [None, 9, 1]},
        ),
        ("x^2,y\n1,2\n", {"x^2": [1], "y": [2]}),
        ("a,b\n(1),x\n(2),y\n", {"a": [-1, -2], "b": ["x", "y"]}),
        ("a,b\n,-\nx,+\n", {"a": [None, "x"], "b": ["-", "+"]}),
        ("a,a,a_2\n1,2,3\n", {"a": [1], "a_3": [2], "a_2": [3]}),
        ("^a.*$,*\n1,x\n2,X\n", {"[^a.*$]": [1, 2], "[*]": ["X", "X"]}),
        (
            "land,2019,2020\nPeru,5,6\nChad,7,9\n",
            {"land": ["Peru", "Chad"], "2019": [5, 7], "2020": [6, 9]},
        ),
        ("0,1,2\n.5,.1,.2\n", {"0": [0.5], "1": [0.1], "2": [0.2]}),
        ("firm,n\nShell,5\nBP,9\nTotal,4\n", {"firm": ["Shell", "BP", "Total"], "n": [5, 9, 4]}),
        ("5.1,x\n4.9,y\n", {"column_1": [5.1, 4.9], "column_2": ["x", "y"]}),
        ("p,x\ne,x\np,y\n", {"column_1": ["p", "e", "p"], "column_2": ["x", "x", "y"]}),
        ("By,Ann\nOn,Monday\n\na,b\nx,1\ny,2\n", {"a": ["x", "y"], "b": [1, 2]}),
        ("Pets\n\nname,kind\nRex,dog\nTom,cat\n", {"name": ["Rex", "Tom"], "kind": ["dog", "cat"]}),
    ],
)
def test_small_tables(read, content, expected):
    assert columns(read(content)) == expected


def test_options_overrule_the_layout(read):
    assert read(CLEAN + "Total,,70,8.25\n", keep_rows=True).table.height == 5
    assert read(CLEAN, skip_rows=[3]).table["size"].to_list() == [10, 35, 5]
    assert columns(read("1,2\n3,4\n", header_row=1)) == {"1": [3], "2": [4]}
    assert read("a,b\nx,y\n", header_row=0).table.height == 2
    assert columns(read("a b\n1 2\n", separator=" ")) == {"a": [1], "b": [2]}
    assert columns(read(("a\n" + "Липецк").encode("cp1251"), encoding="cp1251")) == {
        "a": ["Липецк"]
    }


def test_a_models_names_find_the_header(read):
    source = read("x,y\nA , B\np,q\n", known={"a": "nominal", "b": "nominal"})
    assert columns(source) == {"A": ["p"], "B": ["q"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",,\n,,\n", "is empty"),
        (HEAD, "no rows of data"),
        (CLEAN + "Rome, IT,a,1,2\n", "line 6: '2' is past the last column"),
        ("a,b\n" + "1,2\n" * 40_000 + "1,2,3\n", "line 40002: '3' is past"),
        ("a,b\n" + "1,2\n" * 40_000 + "1,2,,,3\n", "line 40002: 5 fields"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quote opens"),
        ("price\n1,5\n2,5\n", "--separator tab for one column"),
        ("1,2,3\n7,4,4\n", "--header-row 1"),
        (("город,n\n" + ("Липецк" + ",1\n") * 9).encode("cp1251"), "--encoding"),
        ("a,b\nü,1\n".encode() + b"x,1\n" * 300_000 + b"\xfc,1\n", "line 300003 is not UTF-8"),
        (CLEAN.replace("ü", "u").encode("utf-16-le"), "--encoding utf-16-le"),
        (SAME["gzip"][:-9], "not a whole gzip"),
        ("x," * limits.MAX_COLUMNS + "x\n", "limit is 50,000"),
        ("a,b\n1," + "x" * (limits.MAX_CELL_BYTES + 1), "line 2, column 'b'.*limit of 1,000,000"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(TableError, match=f"data.csv.*{message}"):
        read(content)


def test_a_late_accent_is_found(read):
    source = read(("a,b\n" + "x,1\n" * 300_000 + "Zürich,2\n").encode("cp1252"))
    assert source.table["a"][-1] == "Zürich"


def test_other_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50)
    monkeypatch.setattr(limits, "MAX_DISTINCT", 3)
    with pytest.raises(TableError, match="unpacks to more"):
        read(SAME["gzip"])
    with pytest.raises(TableError, match="'city' has more different values than the limit of 3"):
        limits.check_distinct("data.csv", [read(CLEAN).table])


def test_a_missing_file_and_bad_options(tmp_path, read):
    with pytest.raises(TableError, match=r"absent\.csv cannot be read"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(TableError, match=r"no column 'prize'.*'price'"):
        read(CLEAN, nominal=["prize"])
    with pytest.raises(TableError, match="--decimal"):
        ReadOptions(decimal=";")


def test_a_guess_at_the_code_page_shows_its_words():
    content = "city,n\nKraków,1\nPécs,2\nGdańsk,3\nWrocław,4\nKraków,5\n".encode("cp1250")
    with pytest.warns(SortalWarning, match="as in 'Wroc³aw'.*--encoding cp1250"):
        read_table(io.BytesIO(content))
    assert "Wrocław" in read_table(io.BytesIO(content), encoding="cp1250")["city"]
