"""Which values a cell holds."""

from dataclasses import replace

import polars as pl
import pytest
from cells import lacking, named, side_by_side, values

import kgneg
from kgneg.sources.settings import TableSettings
from kgneg.sources.table import frames, reader


def column(cells, **settings):
    return values([cells], **settings)[0]


def test_spellings_are_one_value_in_the_commonest_form():
    columns = [
        ["USA", "usa.", " USA ", "ＵＳＡ"],
        ["Co\u0302te  d’Or", "côte d'or", "Co\u0302te  d’Or"],
        ["1234", "1234", "1,234", "1234.0", "1 234", "1.234e3", "+1234"],
        ["1234,5", "1234,5", "1.234,50", "1\u00a0234,5"],
        ["3,5", "3,5", "3.5", "3.50"],
        ["$1,200", "$1,200", "$1200.00"],
        ["2020-03-13", "2020-03-13", "March 13, 2020", "13 Mar 2020", "13/03/2020", "3/13/2020"],
        ["2020-03-13", "2020-03-13", "13. März 2020", "13 mars 2020", "13 de marzo de 2020"],
        ["2020-03-03", "2020-03-03", "Tuesday, March 3rd, 2020", "2020/3/3", "2020-03-03 00:00"],
        ["2020-03-03T10:00Z", "2020-03-03T10:00Z", "2020-03-03 15:30:00+05:30"],
    ]
    assert values(columns) == [[[cells[0]]] * len(cells) for cells in columns]
    assert column(["USA", "usa"], keep_case=True) == [["USA"], ["usa"]]


def test_entity_names_keep_their_case():
    found = named({"name": ["Al  B", "Al B", "Al B", "AL B"], "c": ["u", "v", "w", "u"]})
    assert sorted(found.facts["entity"]) == ["AL B", "Al B", "Al B", "Al B"]


def test_a_day_and_month_are_matched_only_on_evidence():
    cells = ["01/02/2024", "2024-02-01", "2024-02-01", "2024-01-02", "2024-01-02"]
    alone, with_evidence = values([cells, [*cells, "25/12/2024"]])
    assert (alone[0], with_evidence[0]) == (["01/02/2024"], ["2024-02-01"])
    told = named(side_by_side([cells]), date_order="mdy")
    assert {value for _, value in lacking(told, "0")} == {"2024-02-01"}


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


def test_cells_that_are_single_values():
    columns = [
        ["10", "1", "100", "1.01", "1.1", "007", "7", "1" * 20, "1" * 19 + "2"],
        ["1,234", "12,345,678", "999"],
        ["3,5", "12,25", "4"],
        ["1,80 metres", "2 metres"],
        ["March 3, 2020", "April 14, 2021"],
        ["Tue, 3 Mar 2020", "Wed, Apr 14 2021", "2022-05-06, 10:00"],
        ["Cambridge, MA", "Chicago, IL", "Oxford"],
        ["12 Main St, Springfield", "4 High Rd, Leeds"],
        ["He was born in Ulm, and moved to Bern.", "A poet, who lived by the sea."],
        ["Acme, Inc.", "tea (green, black)", "Top 1,000"],
        ["a;b", "R&D; other", "two\nlines"],
        ["1/2", "1", "2"],
        ["AC/DC", "Queen", "http://a.org/Queen"],
        ["Serbia and Montenegro", "Serbia", "Montenegro"],
        ["C++", "C", "C+"],
        ["[deleted]", "tea", "rum"],
    ]
    assert values(columns) == [[[cell] for cell in cells] for cells in columns]


def test_cells_that_are_lists():
    lists = [
        {"a, b": "a|b", "b": "b"},
        {"poet, cook": "cook|poet", "chemist, painter": "chemist|painter"},
        {"a, b, and c": "a|b|c", "c, a": "a|c"},
        {"a;b": "a|b", "b,c": "b|c", "c, a": "a|c", "b": "b"},
        {"Reno, NV; Waco, TX": "Reno, NV|Waco, TX", "Waco, TX": "Waco, TX"},
        *({f"a{mark}b": "a|b", f"b{mark}c": "b|c", "c": "c"} for mark in ["; ", *"|\n、，؛•"]),
        *(
            {f"US{mark}UK": "UK|US", f"UK{mark}US{mark}Peru": "Peru|UK|US", "US": "US", "UK": "UK"}
            for mark in ["/", " / ", "+", " & ", " and ", " - ", "・"]
        ),
        {"US/UK": "UK|US", "UK/US": "UK|US", "AC/DC": "AC/DC", "US": "US", "UK": "UK"},
        {"- tea, hot\n- rum": "rum|tea, hot", "1. gin\n2. ale": "ale|gin", "- ale": "ale"},
        {"['a', \"b's\"]": "a|b's", "['c, d']": "c, d", "[]": "", "['a' 'e']": "a|e"},
        {'["caf\\u00e9", "a \\"b\\"", null]': 'a "b"|café', "tea": "tea"},
        {"{a,b}": "a|b", "{a}": "a", '{"c d",NULL}': "c d", "{}": ""},
        {"[1, 200]": "1|200", "[1,300]": "1|300"},
        {"('a', 'b')": "a|b", "('a',)": "a", 'c("a", "c")': "a|c"},
        {"1,2,3": "1|2|3", "2,5": "2|5"},
        {cell: cell.replace(",", "|") for cell in ["1,2", "3,4", "5,6", "7,8", "2,9", "1,2,3"]},
        {"1990,1995": "1990|1995", "1995": "1995"},
        {"May 1, 2020,May 2, 2020": "May 1, 2020|May 2, 2020"},
        {"a,,b,": "a|b"},
    ]
    found = values(lists)
    assert [
        dict(zip(c, map("|".join, v), strict=True)) for c, v in zip(lists, found, strict=True)
    ] == lists


def test_options_overrule_the_guesses():
    assert column(["3,5"], split=(1,)) == [["3", "5"]]
    assert column(["a,b", "a/b", "a", "b"], keep_whole=(1,)) == [["a,b"], ["a/b"], ["a"], ["b"]]
    assert column(["a/b, c"], list_separator="/") == [["a", "b, c"]]
    assert column(["null", "none", "y"], missing=("none",)) == [["null"], [], ["y"]]


def test_na_is_a_code_among_codes():
    assert column(["NA", "DE", "FR"]) == [["NA"], ["DE"], ["FR"]]
    assert column(["NA", "Germany", "France"]) == [[], ["Germany"], ["France"]]
    assert column(["NA", "DE", "FR"], missing=("NA",))[0] == []


def test_tables_merge_across_spellings():
    first = {"name": ["Ann", "Bob"], "land": ["France", "France"]}
    found = named(first, {"Name": ["Bob", "Eve"], "LAND": ["FRANCE", "france"]})
    assert sorted(found.facts.rows()) == [(e, "LAND", "France") for e in ("Ann", "Bob", "Eve")]


def test_choosing_ignoring_and_merging_columns():
    table = {"id": [1, 2], "Name": ["Ivy", "Gas"], "T1": ["Grass", "Bug"], "T2": ["Bug", None]}
    found = named(table, entity_column="name", ignore=(0,), merge={"T": ["T1", "T2"]})
    assert sorted(found.facts.rows()) == [
        ("Gas", "T", "Bug"),
        ("Ivy", "T", "Bug"),
        ("Ivy", "T", "Grass"),
    ]


def test_rows_without_a_name():
    table = {"name": ["Ann", None], "job": ["poet", "cook"]}
    with pytest.raises(kgneg.SourceError, match="row 2 has values but no name"):
        named(table)
    assert named(table, unnamed_rows="skip").facts.rows() == [("Ann", "job", "poet")]
    assert sorted(named(table, unnamed_rows="above").facts["value"]) == ["cook", "poet"]


def test_yes_and_no_have_one_spelling_each():
    table = {
        "name": list("abcd"),
        "words": ["Yes", "Y", "no", "Yes"],
        "digits": ["1", "1.0", "0", "1"],
        "flags": ["TRUE", "TRUE", "FALSE", "t"],
        "noted": ["Yes", "Yes[1]", "No (2019)", "Yes"],
        "german": ["ja", "ja", "nein", "x"],
        "crosses": ["✓", "✔️", "✗", "✓"],
        "ticks": ["x", "✓", None, "x"],
        "never": ["0", "0", "0", None],
    }
    found = named(table)
    assert dict(found.no_values.rows()) == {
        name: cells[2] for name, cells in list(table.items())[1:] if cells[2]
    }
    assert [lacking(found, entity) for entity in "abd"] == [set()] * 3
    assert lacking(found, "c") == {(name, cells[0]) for name, cells in list(table.items())[1:-1]}


def test_an_x_beside_ticks_is_a_no_where_no_cell_is_blank():
    assert named({"name": list("abc"), "c": ["✓", "x", "✓"]}).no_values.rows() == [("c", "x")]


def test_columns_that_only_look_like_yes_and_no():
    table = {
        "name": list("abc"),
        "number of children": ["0", "1", "0"],
        "GoalCount": ["0", "1", "0"],
        "goals": ["0", "1", "2"],
        "country": ["NO", "SI", "NO"],
        "sex": ["F", "F", "F"],
        "axis": ["x", "y", "x"],
    }
    found = named(table)
    assert found.no_values.is_empty()
    assert found.facts.height == 18


def test_a_yes_outweighs_a_no_and_an_unknown_may_be_a_yes():
    table = {"name": list("aabc"), "day1": ["no", "yes", "unknown", "no"], "day2": ["yes"] * 4}
    found = named(table)
    assert set(found.facts.filter(property="day1").rows()) == {
        ("a", "day1", "yes"),
        ("c", "day1", "no"),
    }
    assert found.possible.rows() == [("b", "day1", "yes")]


def test_prose_is_named():
    plot = "A young poet leaves the farm and finds that the city is no better"
    table = {
        "name": ["a"],
        "plot": [plot],
        "筋": ["若い詩人が農場を去り都会も同じだと知る物語です"],
        "c": ["Doctor of Philosophy"],
    }
    assert named(table).prose == ["plot", "筋"]


def test_blocks_of_rows_read_as_the_whole_table_does():
    table = side_by_side([["a; b", "b", "NA", "c; a", "b", "a"], ["1,5", "2", "-", "1.5", "", "7"]])
    whole = frames.read_polars(pl.DataFrame(table))
    blocks = [replace(whole, cells=whole.cells.filter(pl.col("row") // 2 == n)) for n in range(4)]
    (one, notes), (other, same_notes) = (reader.read(g, TableSettings()) for g in ([whole], blocks))
    in_order = pl.col("rows").list.sort()
    assert one.values.with_columns(in_order).equals(other.values.with_columns(in_order))
    assert one.entities.equals(other.entities)
    assert notes == same_notes
