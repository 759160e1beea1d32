"""A table as people save or type it gives the clean table's result, or a message."""

import csv
import datetime
import gzip
import io

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgneg
from kgneg.pipeline.run import read_facts
from kgneg.sources.table import delimited

ROWS = [
    ["name", "job", "land", "year"],
    ["Zoë", "poet,painter", "Österreich", "1984"],
    ["Ann", "poet", "France", "1984"],
    ["Bob", "painter,cook", "France", ""],
    ["Cy", "cook", "", "2001"],
    ["Di", "poet,cook", "France", "2001"],
]


def text(rows=ROWS, delimiter=",", **more):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, **{"lineterminator": "\n"} | more).writerows(rows)
    return buffer.getvalue()


def facts(source, **options):
    found = read_facts(source, options)[0]
    nodes, properties, stated = (
        found.nodes.table["name"],
        found.properties.table["name"],
        found.stated,
    )
    return set(
        zip(nodes[stated.entity], properties[stated.property], nodes[stated.value], strict=True)
    )


def column(cells, **options):
    """Each cell's values, when they are one column of a table."""
    table = pl.DataFrame({"name": [f"e{at}" for at in range(len(cells))], "c": cells, "other": "x"})
    found = facts(table, **options)
    return [sorted(v for e, p, v in found if (e, p) == (f"e{at}", "c")) for at in range(len(cells))]


CLEAN = {
    (row[0], name, value)
    for row in ROWS[1:]
    for name, cell in zip(ROWS[0][1:], row[1:], strict=True)
    for value in cell.split(",")
    if value
}
SAVED = {
    "commas.csv": text(),
    "semicolons.csv": text(delimiter=";"),
    "pipes.txt": text(delimiter="|"),
    "tabs.tsv": text(delimiter="\t"),
    "tabs-misnamed.CSV": text(delimiter="\t"),
    "all-quoted.csv": text(quoting=csv.QUOTE_ALL),
    "spaced.csv": text(quoting=csv.QUOTE_ALL).replace('","', '", "').replace("\n", " \n"),
    "crlf.csv": text(lineterminator="\r\n"),
    "cr.csv": text(lineterminator="\r"),
    "bom.csv": text().encode("utf-8-sig"),
    "utf-16.txt": text(delimiter="\t").encode("utf-16"),
    "windows.csv": text().encode("cp1252"),
    "zipped.csv.gz": gzip.compress(text().encode()),
    "ragged.tsv": text(delimiter="\t").replace("\t\n", "\n"),
    "empty-rows.csv": text([*ROWS[:2], [], ["", "", "", ""], [" "], *ROWS[2:], [], []]),
    "title.csv": text([["Our people", "", "", ""], [], *ROWS]),
    "title-with-comma.csv": "Our people, 2024\n" + text(),
    "title-with-comma.tsv": "Our people, by job, 2024\n" + text(delimiter="\t"),
    "details.csv": text([["Exported", "2024-05-01"], ["By", "the office"], [], *ROWS]),
    "comments.csv": "# Exported: today, by hand\n" + text(),
    "group-names.csv": text([["Person", "", "Origin", ""], *ROWS]),
    "excel-hint.csv": "sep=;\n" + text(delimiter=";"),
    "unnamed-last.tsv": text([[*row, ""] for row in ROWS], "\t"),
    "empty-surplus.csv": text([ROWS[0], *([*row, "", " "] for row in ROWS[1:])]),
    "margin.csv": text([["", *row] for row in ROWS]),
    "repeated-header.csv": text([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "totals.csv": text([*ROWS, ["Total", "", "", "7970"]]),
    "markdown.txt": "".join(f"| {' | '.join(r)} |\n" for r in [ROWS[0], ["---"] * 4, *ROWS[1:]]),
    "marks.csv": text().replace(",\n", ",NULL\n").replace(",,", ",n/a,"),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_another_way(name, file):
    assert facts(file(name, SAVED[name])) == CLEAN


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_workbooks(extension):
    typed = pd.DataFrame(ROWS[1:], columns=ROWS[0]).assign(year=[1984, 1984, None, 2001, 2001])
    with pd.ExcelWriter(f"book.{extension}") as book:
        pd.DataFrame({"Read me": ["Some notes"]}).to_excel(book, sheet_name="notes", index=False)
        typed.to_excel(book, sheet_name="people", index=False, startrow=2, startcol=1)
    assert facts(f"book.{extension}") == CLEAN
    with pytest.raises(kgneg.UsageError, match="Did you mean 'people'"):
        facts(f"book.{extension}", sheet="peple")


def test_a_merged_cell_speaks_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (
        ["name", "job", "born"],
        ["Ann", "poet", datetime.date(2020, 3, 3)],
        [None, "cook"],
    ):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("book.xlsx")
    assert facts("book.xlsx") == {
        ("Ann", "job", "poet"),
        ("Ann", "job", "cook"),
        ("Ann", "born", "2020-03-03"),
    }


def test_frames_and_parquet():
    table = pl.DataFrame(ROWS[1:], ROWS[0], orient="row").with_columns(
        pl.col("job").str.split(","), pl.col("year").cast(pl.Float64, strict=False)
    )
    table.write_parquet("people.parquet")
    pandas = pd.DataFrame(table.to_dict(as_series=False))
    for source in (table, table.lazy(), "people.parquet", pandas, pandas.set_index("name")):
        assert facts(source) == CLEAN


def test_tables_merge_across_spellings(file):
    more = file("more.csv", "Name;LAND\nCy;FRANCE\nEve;france\n")
    found = facts([file("a.csv", text()), more])
    assert len({p for _, p, _ in found}) == 3
    assert {e for e, _, v in found if v == "France"} == {"Ann", "Bob", "Cy", "Di", "Eve"}


@given(st.lists(st.lists(st.text('ab ",;\n'), min_size=3, max_size=3), min_size=1, max_size=5))
def test_quoting_agrees_with_the_csv_module(rows):
    rows = [["x", "y", "z"], *rows]
    cells = delimited.read(text(rows, "\t"), "\t").cells.rows()
    typed = [(r, c, cell.strip()) for r, row in enumerate(rows) for c, cell in enumerate(row)]
    assert cells == [cell for cell in typed if cell[2]]


def test_stray_quotes_swallow_no_rows(file):
    table = 'name,size,note\n"Al" Jones,5",x\nBo,"tall,y\nCy,short,z\nDi,6",w\n'
    found = facts(file("stray.csv", table))
    assert {('"Al" Jones', "size", '5"'), ("Bo", "size", '"tall'), ("Cy", "note", "z")} < found
    assert len(found) == 8


def test_spellings_are_one_value_in_the_commonest_form():
    cells = ["USA", "usa.", " USA ", "ＵＳＡ", "Co\u0302te  d’Or", "côte d'or", "Co\u0302te  d’Or"]
    assert column(cells) == [["USA"]] * 4 + [["Co\u0302te  d’Or"]] * 3
    assert column(["USA", "usa"], keep_case=True) == [["USA"], ["usa"]]


def test_entity_names_keep_their_case(file):
    found = facts(file("t.csv", "name,c\nAl  B,x\nAl B,y\nAl B,z\nAL B,x\n"))
    assert found == {("Al B", "c", "x"), ("Al B", "c", "y"), ("Al B", "c", "z"), ("AL B", "c", "x")}


@pytest.mark.parametrize(
    "cells",
    [
        ["1234", "1234", "1,234", "1234.0", "1 234", "1.234e3", "+1234"],
        ["1234,5", "1234,5", "1.234,50", "1\u00a0234,5"],
        ["3,5", "3,5", "3.5", "3.50"],
        ["$1,200", "$1,200", "$1200.00"],
        ["2020-03-13", "2020-03-13", "March 13, 2020", "13 Mar 2020", "13/03/2020", "3/13/2020"],
        ["2020-03-03", "2020-03-03", "Tuesday, March 3rd, 2020", "2020/3/3", "2020-03-03 00:00"],
        ["2020-03-03T10:00Z", "2020-03-03T10:00Z", "2020-03-03 15:30:00+05:30"],
    ],
)
def test_one_number_or_date_spelled_several_ways(cells):
    assert column(cells) == [[cells[0]]] * len(cells)


def test_different_numbers_stay_different():
    cells = [
        "10",
        "1",
        "100",
        "1.01",
        "1.1",
        "007",
        "7",
        "12345678901234567890",
        "12345678901234567891",
    ]
    assert column(cells) == [[cell] for cell in cells]


def test_a_day_and_month_are_matched_only_on_evidence():
    cells = ["01/02/2024", "2024-02-01", "2024-02-01", "2024-01-02", "2024-01-02"]
    assert column(cells)[0] == ["01/02/2024"]
    assert column(cells, date_order="mdy")[0] == ["2024-01-02"]
    assert column([*cells, "25/12/2024"])[0] == ["2024-02-01"]


def test_no_reading_of_an_ambiguous_cell_is_negated():
    table = pl.DataFrame(
        {
            "name": list("abcd"),
            "day": ["01/02/2024", "2024-02-01", "2024-01-02", "2023-05-05"],
            "city": ["Paris, TX", "Boston, MA", "Paris", "Rome"],
        }
    )
    found = kgneg.infer(table, peer_by=-1, k=99, min_confidence=0)
    assert {n.value for n in found if n.entity == "a"} == {"2023-05-05", "Boston, MA", "Rome"}
    assert "01/02/2024" not in {n.value for n in found if n.entity in "bc"}
    assert sum(note.startswith("Ambiguous") for note in found.notes) == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "12,345,678", "999"],
        ["3,5", "12,25", "4"],
        ["March 3, 2020", "April 14, 2021"],
        ["Tue, 3 Mar 2020", "Wed, Apr 14 2021", "2022-05-06, 10:00"],
        ["Cambridge, MA", "Chicago, IL", "Oxford"],
        ["12 Main St, Springfield", "4 High Rd, Leeds"],
        ["He was born in Ulm, and moved to Bern.", "A poet, who lived by the sea."],
        ["Acme, Inc.", "tea (green, black)", "Top 1,000"],
        ["a;b", "R&D; other", "two\nlines"],
    ],
)
def test_cells_that_are_not_lists(cells):
    assert column(cells) == [[cell] for cell in cells]


@pytest.mark.parametrize(
    ("cells", "items"),
    [
        (["a, b", "b"], [["a", "b"], ["b"]]),
        (["poet, cook", "chemist, painter"], [["cook", "poet"], ["chemist", "painter"]]),
        (["a; b", "b; c", "c"], [["a", "b"], ["b", "c"], ["c"]]),
        (["a;b", "b,c", "c, a", "b"], [["a", "b"], ["b", "c"], ["a", "c"], ["b"]]),
        (["Reno, NV; Waco, TX", "Waco, TX"], [["Reno, NV", "Waco, TX"], ["Waco, TX"]]),
        (["a|b", "b"], [["a", "b"], ["b"]]),
        (["1,2,3", "2,5"], [["1", "2", "3"], ["2", "5"]]),
        (
            ["1,2", "3,4", "5,6", "7,8", "2,9", "1,2,3"],
            [list(c) for c in ("12", "34", "56", "78", "29", "123")],
        ),
        (["1990,1995", "1995"], [["1990", "1995"], ["1995"]]),
        (["May 1, 2020,May 2, 2020"], [["May 1, 2020", "May 2, 2020"]]),
        (["a,,b,"], [["a", "b"]]),
    ],
)
def test_cells_that_are_lists(cells, items):
    assert column(cells) == items


def test_options_overrule_the_guesses():
    assert column(["3,5"], split="c") == [["3", "5"]]
    assert column(["a,b", "b"], keep_whole=1) == [["a,b"], ["b"]]
    assert column(["a/b, c"], list_separator="/") == [["a", "b, c"]]
    assert column(["null", "none", "y"], missing=["none"]) == [["null"], [], ["y"]]


def test_na_is_a_code_among_codes():
    assert column(["NA", "DE", "FR"]) == [["NA"], ["DE"], ["FR"]]
    assert column(["NA", "Germany", "France"]) == [[], ["Germany"], ["France"]]
    assert column(["NA", "DE", "FR"], missing="NA")[0] == []


def test_choosing_ignoring_and_merging_columns(file):
    table = file("t.csv", "id,Name,Type1,Type2\n1,Ivy,Grass,Poison\n2,Gas,poison,\n3,Fly,Poison,\n")
    found = facts(table, entity_column="name", ignore=0, merge={"Type": ["Type1", "Type2"]})
    assert found == {("Ivy", "Type", "Grass")} | {
        (e, "Type", "Poison") for e in ("Ivy", "Gas", "Fly")
    }


def test_rows_without_a_name(file):
    table = file("t.csv", "name,job\nAnn,poet\n,cook\n")
    with pytest.raises(kgneg.SourceError, match="row 3 has values but no name"):
        facts(table)
    assert facts(table, unnamed_rows="skip") == {("Ann", "job", "poet")}
    assert facts(table, unnamed_rows="above") == {("Ann", "job", "poet"), ("Ann", "job", "cook")}


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("empty.csv", "", "it is empty"),
        ("blank.csv", " \n,,\n", "it is empty"),
        ("header.csv", "a,b\n", "no rows below"),
        ("column.csv", "a\nb\nc\n", "only one column"),
        ("picture.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "binary"),
        ("surplus.csv", "a,b\nx,y\nz,1,2\n", "row 3 has more cells"),
        ("all-surplus.csv", "name,job\nAnn,poet,cook,spy\nBo,poet,cook,vet\n", "row 2 has more"),
        ("cut.csv.gz", gzip.compress(text().encode())[:-9], "Check that the file is whole"),
        ("train.txt", "a\tp\tx\na\tq\ty\nb\tp\tx\n", "--format triples"),
        ("fake.xlsx", "a,b", "not a readable workbook"),
        ("fake.parquet", "a,b", "not readable Parquet"),
        ("wide.csv", "a," * 20_000 + "\nb,c", "over 16,384 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[:20] else "",
)
def test_bad_tables_get_a_clear_error(name, content, complaint, file):
    with pytest.raises(kgneg.SourceError, match=f"Cannot read {name}: .*{complaint}"):
        facts(file(name, content))
