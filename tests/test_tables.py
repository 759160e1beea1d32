"""A table as people save or type it gives the clean table's result, or a message."""

import csv
import datetime
import gzip
import io
import random

import openpyxl
import pandas as pd
import polars as pl
import pytest

import kgneg
from kgneg.pipeline.run import read_facts
from kgneg.sources import inputs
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
    "footer.csv": text([*ROWS, [], ["Total (5)", "-", "", "7970"], ["Mean", "", "", "1992.5"]])
    + "\nSource: the office, 2024, by post, page 3, top\nCounted in May\nBy:,Al\n* provisional\n",
    "named-total.csv": text([*ROWS, ["All our staff", "", "", "7970"]]) + "Rounded, and late\n",
    "unnamed-total.csv": text([*ROWS, ["", "", "", "7970"]]),
    "subtotals.csv": text([*ROWS[:3], ["Subtotal", "", "", "3968"], *ROWS[3:]]),
    "source.csv": text([*ROWS, [], ["Source", "the office"]]),
    "unpacked.csv.gz": text(),
    "packed.csv": gzip.compress(text().encode()),
    "stray-byte.csv": text().encode() + b"\x81\n",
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


def test_merged_cells_in_ods():
    with pd.ExcelWriter("book.ods") as writer:
        table = pd.DataFrame({"name": ["Ann", None], "job": ["poet", "cook"]})
        table.to_excel(writer, index=False, startrow=2, startcol=2)
        ann = writer.book.spreadsheet.lastChild.childNodes[3].childNodes[-2]
        ann.setAttribute("numberrowsspanned", 2)
    assert facts("book.ods") == {("Ann", "job", "poet"), ("Ann", "job", "cook")}


def test_a_stray_cell_in_a_sheets_far_corner_is_named():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "name", "oops"
    book.save("book.xlsx")
    with pytest.raises(kgneg.SourceError, match="a stray one far from the table"):
        facts("book.xlsx")


def test_frames_and_parquet():
    table = pl.DataFrame(ROWS[1:], ROWS[0], orient="row").with_columns(
        pl.col("job").str.split(","), pl.col("year").cast(pl.Float64, strict=False)
    )
    table.write_parquet("people.parquet")
    pandas = pd.DataFrame(table.to_dict(as_series=False))
    for source in (table, table.lazy(), "people.parquet", pandas, pandas.set_index("name")):
        assert facts(source) == CLEAN


def parsed(pieces, delimiter):
    return [cell for grid in delimited.read(pieces, delimiter) for cell in grid.cells.rows()]


@pytest.mark.parametrize("seed", range(4))
def test_valid_csv_parses_as_the_csv_module_does(seed, monkeypatch):
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 50)
    rng = random.Random(seed)
    for _ in range(25):
        width, delimiter = rng.randint(2, 4), rng.choice(",,;\t|、")
        marks = [*'ab "é,;\n\n\r\x1e', "\r\n", delimiter, delimiter, f"\nx{delimiter}y"]
        rows = [
            ["".join(rng.choices(marks, k=rng.randint(0, 6))) for _ in range(width)]
            for _ in range(rng.randint(1, 12))
        ]
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        saved = text(rows, delimiter, quoting=quoting, lineterminator="\r\n")
        saved = saved.removesuffix(rng.choice(["", "\r\n"]))
        expected = [
            (r, c, cell.strip(" \t\r\n"))
            for r, row in enumerate(csv.reader(io.StringIO(saved, newline=""), delimiter=delimiter))
            for c, cell in enumerate(row)
            if cell.strip(" \t\r\n")
        ]
        size = rng.choice([23, 60, 10_000])
        pieces = [saved[at : at + size] for at in range(0, len(saved), size)]
        assert parsed(pieces, delimiter) == expected, saved


@pytest.mark.parametrize("stray", ["", 'Di,6" tall,x\n'])
def test_a_cell_of_several_lines_is_one_cell(stray):
    address = "Flat 2, 10 High St\nSoho, London\nW1D, UK"
    saved = "A title\n" + text(
        [["name", "note", "c"], ["Al", "a\nb, c", "x"], ["Bo", address, "y"]]
    )
    assert {(2, 1, "a\nb, c"), (3, 1, address)} < set(parsed([saved + stray], None))


def test_two_stray_quotes_that_would_make_a_short_row():
    cells = parsed(['name\tsize\tnote\nBo\t"tall\ty\nCy\tshort\tz\nDi\tw\t6"\n'], None)
    assert {(1, 1, '"tall'), (2, 0, "Cy"), (3, 2, '6"')} < set(cells)


def test_blocks_change_nothing(file, monkeypatch):
    rows = [[f"e{n}", f"job\n{n % 3}", "Österreich" * (n > 150), n % 5] for n in range(200)]
    table = file(
        "t.csv", text([["A title"], ROWS[0], *rows, ["Total", "", "", 400], [], ["Note: x"]])
    )
    whole = facts(table)
    monkeypatch.setattr(inputs, "_BUFFER", 301)
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 300)
    assert facts(table) == whole
    assert {e for e, _, _ in whole} == {row[0] for row in rows}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name,Medals,,land\n,gold,silver,", "gold,silver,land"),
        ("name,Medals,Medals,land\nname,gold,silver,land", "gold,silver,land"),
        (",2020,,2024\nname,gold,silver,gold", "2020 gold,silver,2024 gold"),
        (",Summer,Summer,Winter\nname,gold,silver,gold", "Summer gold,silver,Winter gold"),
        ("Who,Summer,,Winter\nname,gold,silver,gold", "Summer gold,silver,Winter gold"),
        (",A,A,B\n,p,q,p\nname,,,", "A p,q,B p"),
        ("name,Wins,,land\n,2020,2024,", "Wins 2020,Wins 2024,land"),
        ("name,height,weight,land\n,cm,kg,", "height,weight,land"),
        ("Medals by year\n\nname,Medals,,land\n,gold,silver,", "gold,silver,land"),
        ("Who,Medals,Medals,land\nname,gold,silver,land", "gold,silver,land"),
        ("name,skill,skill,land", "skill,skill,land"),
    ],
)
def test_headers_of_several_rows(header, names, file):
    rows = [["Al", "1", "2", "x"], ["Bo", "3", "4", "x"], ["Cy", "5", "4", "y"]]
    assert facts(file("t.csv", f"{header}\n{text(rows)}")) == {
        (row[0], *cell) for row in rows for cell in zip(names.split(","), row[1:], strict=True)
    }


def test_a_merged_header():
    book = openpyxl.Workbook()
    for row in (["Our staff"], ["name", "skills", None, "pay"], ["Ann", "Go", "SQL", "low"]):
        book.active.append(row)
    for cells in ("A1:D1", "B2:C2"):
        book.active.merge_cells(cells)
    book.save("book.xlsx")
    assert facts("book.xlsx") == {
        ("Ann", "skills", "Go"),
        ("Ann", "skills", "SQL"),
        ("Ann", "pay", "low"),
    }


def test_a_last_row_that_only_looks_like_a_footer_is_kept(file):
    rows = [["Total", "oil", "France", "1924"], ["Source", "film", "USA", "2011"]]
    assert ("Total Recall", "year", "2012") in facts(
        file("t.csv", text([*ROWS, ["Total Recall", "", "", "2012"]]))
    )
    for row in rows:
        assert (row[0], "job", row[1]) in facts(file("t.csv", text([*ROWS, row])))


def test_stray_quotes_swallow_no_rows(file):
    table = 'name,size,note\n"Al" Jones,5",x\nBo,"tall,y\nCy,short,z\nDi,6",w\n'
    found = facts(file("stray.csv", table))
    assert {('"Al" Jones', "size", '5"'), ("Bo", "size", '"tall'), ("Cy", "note", "z")} < found
    assert len(found) == 8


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
