"""Nothing that a cell says or may mean is negated, and what it does not say still is."""

import csv
import itertools
import random
import re
import unicodedata
from pathlib import Path

import pytest
from cells import lacking, named, side_by_side

import kgneg
from kgneg.sources.table import possible


def everything(source, **options):
    return kgneg.infer(source, peer_by=-1, k=9999, min_confidence=0, **options)


# A cell, the other cells of its column that it does not lack, and those that it lacks.
SEPARATORS = [*",;|/\\+&:·•・、，；،؛।።–—\t\n→~*^=@　和と", " - ", ". ", "<br>", "\r\n", " > "]
WORDS = "and AND or & + und et y и و with and/or x ★"
SEPARATORS += [f" {word} " for word in WORDS.split()]
LISTS = [
    *((f"SQL{mark}Java{mark}Go", ["Java", f"Go{mark}SQL"], ["Rust"]) for mark in SEPARATORS),
    *(
        (cell, ["Java", "Java and SQL"], ["Rust", "Java or Rust", "JavaScript"])
        for cell in [
            "Go, SQL, and Java",
            "Go, SQL and Java.",
            "- SQL\n- Java",
            "-SQL\n-Java",
            "* SQL * Java",
            "■ SQL ■ Java",
            "1. SQL 2. Java",
            "1) SQL\n2) Java",
            "(a) SQL (b) Java",
            "a) SQL b) Java",
            "① SQL ② Java",
            "o SQL\no Java",
            "SQL\\nJava",
            "#SQL #Java",
            "['SQL', 'Java']",
            "'SQL' 'Java'",
            '{"SQL": 3, "Java": 5}',
            "[[SQL]] [[Java]]",
            "{SQL,Java}",
            "SQL (Java)",
            "「SQL」「Java」",
            "<li>SQL</li><li>Java</li>",
            "SQL[1]; Java†",
            "Java SQL",
            "both Java and SQL etc.",
            "Java-SQL",
            "SQL_Java",
        ]
    ),
    ("C++/C#", ["C++", "C#"], ["C", "F#"]),
    ("A+, O-", ["A+", "O-"], ["A-", "O+", "A", "AB"]),
    ("Trinidad and Tobago/Peru", ["Trinidad & Tobago"], ["Antigua and Barbuda"]),
    ("St. Louis; México", ["St Louis", "Mexico"], ["St. Paul"]),
    ("Bo Finch, Ada Wren", ["Ada Wren, Bo Finch", "Ada Wren"], ["Ada Finch"]),
    ("大阪、東京", ["東京", "東京・大阪"], ["京都", "東"]),
    ("🍎,🍌", ["🍎"], ["🍒"]),
    ("red green", ["green red", "red/green"], ["blue"]),
    ("War Science Fiction Drama", ["War", "Science Fiction", "Drama"], ["Pulp Fiction"]),
    ("New South Wales", [], ["South Wales", "Wales"]),
    ("tea-milk", ["tea", "milk"], ["rum"]),
    ("US-UK", ["US"], ["FR"]),
    ("E11.9;I10", ["E11.9", "I10"], ["E11.8", "I1"]),
    ("http://a.org/x http://a.org/y", ["http://a.org/x"], ["http://a.org/x/y"]),
    *((f"3{mark}5", ["3", "5"], ["4", "35"]) for mark in [*",;|/-+ ", ", ", " and "]),
    ("100,200", ["100", "200", "100200"], ["300"]),
    ("1.5; 2.25", ["1.50", "2.25"], ["1", "5", "25"]),
    ("1,200; 3,400", ["1200", "$3,400"], ["1300"]),
    ("10/20/30", ["10", "30"], ["40"]),
    ("2020-03-13; 2021-01-01", ["13 March 2020", "2021"], ["2020-01-01", "2019"]),
    ("2020-03-13,2021-01-01", ["2021-01-01"], ["2021-03-13"]),
    ("2020-03-13/2021-01-01", ["2021-01-01"], ["2021-03-13"]),
    ("2020-03-13 2021-01-01", ["2021-01-01"], ["2021-03-13"]),
    ("March 3, 2020 and May 4, 2021", ["2021-05-04"], ["2020-05-04", "March 3, 2021"]),
    ("13/03/2020 | 14/04/2021", ["2020-03-13"], ["14/03/2020"]),
    ("9:00, 14:30", ["2:30 pm"], ["9:30"]),
    ("JavaScript", [], ["Java", "Script"]),
    ("Equatorial Guinea", [], ["Guinea", "Papua New Guinea"]),
    ("Guinea-Bissau", ["Guinea Bissau"], ["Equatorial Guinea"]),
    ("singer-songwriter", ["singer"], ["song"]),
    ("Democratic-Republican Party", [], ["Republican Party"]),
    ("3,5", ["3.5", "3"], ["1,2,3"]),
    ("Washington, D.C.", ["Washington DC"], ["Rome"]),
    ("non-fiction", ["Nonfiction"], ["fiction"]),
    ("Java", [], ["Java and SQL"]),
]
SPELLINGS = [
    ("Mexico", ["México", "MÉXICO"], ["New Mexico"]),
    ("Łódź", ["Lodz"], []),
    ("München", ["Muenchen", "Munchen"], []),
    ("Hawaiʻi", ["Hawaii"], []),
    ("St. Louis", ["Saint Louis"], ["Saint Paul"]),
    ("100 m²", ["100 sq m", "0.01 ha"], ["100 sq ft"]),
    ("20 °C", ["20 degrees"], ["20 °F"]),
    ("0:00", ["midnight", "24:00"], ["noon"]),
    ("2020-03-13", ["Mar-20", "2020M03", "13 de março de 2020", "13 marzo 2020"], ["Mar-21"]),
    ("Ёлка", ["Елка"], []),
    ("かき", [], ["かぎ"]),
    ("U.S.A.", ["USA", "U. S. A"], ["US"]),
    ("sci-fi", ["Sci Fi", "scifi", "sci_fi"], []),
    ("The Netherlands", ["Netherlands"], []),
    ("New York, NY", ["New York NY"], ["Albany, NY"]),
    *(
        pair
        for mark in ["[1]", " [a]", "[2][3]", "[note 1]", "*", "†", "¹", " (1)", "?"]
        for pair in [(f"France{mark}", ["France"], ["Peru"]), ("France", [f"France{mark}"], [])]
    ),
    ("France[1]", ["France[2]"], ["Peru[1]", "1"]),
    ("A*", [], ["A"]),
    ("Germany", ["Germany (DE)"], ["Bavaria (Germany)"]),
    ("Georgia (country)", ["Georgia"], ["Georgia (US state)"]),
    ("$1,200", ["1200", "1200 USD", "US$ 1.2k", "1,200 dollars"], ["€1200", "200"]),
    ("1200", ["$1,200", "1.200,00 €", "EUR 1200", "1200 kg", "1200円", "~1200"], ["120", "-1200"]),
    ("-$5", ["-5"], ["5"]),
    ("$56.7M", ["56,700,000", "$56.7 million"], ["$56.7K"]),
    ("5 kg", ["5", "5 kilograms", "5000 g", "5.0 KG"], ["5 lb", "5 g", "50 kg"]),
    ("1.8 m", ["180 cm", "1,80 metres"], ["1.8 km"]),
    ("5 m²", ["5 m2", "5"], []),
    ("5'11\"", ["71 in", "5 ft 11 in"], ["5'10\""]),
    ("50%", ["0.5", "50", "50 percent"], ["5%"]),
    ("12 pcs", ["12 pieces"], ["12 boxes"]),
    ("90 min", ["1h 30m", "1.5 hours", "1:30"], ["90 s"]),
    ("007", ["7"], ["70"]),
    ("<18", [], [">18"]),
    ("1.5", [], ["15", "1", "5"]),
    ("1. Liga", [], ["2. Liga"]),
    ("2020 Spring", ["2020"], ["2020 Summer"]),
    ("14:00", ["2 PM", "2:00 p.m.", "14:00:00", "14h00"], ["2 am", "14:30"]),
    ("09:05", ["9:05"], ["5:09"]),
    ("2020-03-13", ["2020", "2020-03", "Mar 2020", "03/2020", "March"], ["2020-04", "2020-03-14"]),
    ("2020-03-13", ["20200313", "13 mars 2020", "13. März 2020", "2020年3月"], ["April"]),
    ("2020", ["2020-03-13", "March 2020"], ["2021-03-13"]),
    ("March 2020", ["2020-03", "2020", "13/03/2020"], ["March 2021", "2020-04-13"]),
    ("2020-03-13 10:00", ["2020-03-13", "2020-03-13 10:00 UTC"], ["2020-03-13 11:00"]),
    ("2020-03-13T23:00-05:00", ["2020-03-13", "2020-03-14T04:00Z"], ["2020-03-12"]),
    ("01/02/2024", ["2024-02-01", "2024-01-02"], ["2024-02-02"]),
    ("Y", ["Yes", "TRUE"], ["No", "sometimes"]),
    ("x", [], ["y"]),
]
CASES = LISTS + SPELLINGS


@pytest.mark.parametrize("keep_whole", [False, True])
def test_items_and_other_spellings_are_not_negated_and_the_rest_is(keep_whole):
    columns = [[cell, *same, *other] for cell, same, other in CASES]
    table = side_by_side(columns)
    headers = list(table)[1:]
    found = named(table, keep_whole=tuple(headers) * keep_whole)
    lacks = lacking(found, "0")
    negated = {(p, int(e)) for e, p, v in found.facts.rows() if (p, v) in lacks}
    wrong = [
        (cells[0], "lacks" if (name, row) in negated else "may have", cells[row])
        for name, cells, (_, same, _) in zip(headers, columns, CASES, strict=True)
        for row in range(1, len(cells))
        if ((name, row) in negated) != (row > len(same))
    ]
    assert not wrong, "\n".join(map(repr, wrong))


def test_a_list_of_an_entitys_items_is_not_negated_across_its_rows_and_tables():
    first = {"name": ["a", "a", "b", "c"], "c": ["tea", "rum", "rum: tea: gin", "gin: ale"]}
    found = named(first, {"name": ["a"], "c": ["gin"]})
    assert lacking(found, "a") == {("c", "gin: ale")}


def test_tags_with_spaces_between_them_are_items():
    tags = ["Action", "Drama", "War", "Crime", "Science Fiction"]
    cells = [*map(" ".join, itertools.permutations(tags, 3)), "Action", "Drama"]
    found = named({"name": [f"e{at}" for at in range(len(cells))], "c": cells})
    for at, cell in enumerate(cells):
        assert (("c", "Action") in lacking(found, f"e{at}")) == ("Action" not in cell)


def test_score_knows_other_spellings_and_an_explicit_no(file):
    table = file("t.csv", "name,land,nuts\na,México,1\nb,Peru,0\nc,Fiji,1")
    true = [("a", "land", "Mexico"), ("a", "nuts", "yes"), ("b", "nuts", "0")]
    false = [("b", "land", "Mexico"), ("b", "nuts", "yes"), ("a", "nuts", "0")]
    found = kgneg.score(table, true + false, completeness=1)
    assert [each.confidence for each in found] == [0, 0, 0, 1, 1, 1]


def test_keep_case_tells_spellings_apart():
    found = named({"name": list("abc"), "c": ["us", "US", "u.s."]}, keep_case=True)
    assert lacking(found, "a") == {("c", "US")}


@pytest.mark.parametrize(
    "headers",
    [("Type1", "Type2"), ("genre", "genre_12"), ("actor_1_name", "actor_2_name"),
     ("First language", "Second language"), ("skill", "Skills"), ("Genre", "Other genre"),
     ("genre", "genre.name")],
)  # fmt: skip
def test_numbered_columns_share_their_values(headers):
    one, two = headers
    table = {"name": list("abc"), one: ["Air", "Fire", "Ice"], two: ["Fire", "air", "Ice"]}
    found = named(table | {"foe": ["Ice", "Air", "Air"]})
    assert lacking(found, "a") == {(one, "Ice"), (two, "Ice"), ("foe", "Air")}


def test_headers_and_ids_spelled_two_ways_are_one():
    first = {"id": ["007", "Zoë", "Q42", "AB-1", "x"], "main skill": ["Go"] * 4 + ["Java"]}
    second = {"ID": ["7.0", "ZOE", "wd:Q42", "ab1"], "Main_Skill": ["Java"] * 4}
    found = named(first, second)
    assert set(found.facts["entity"]) == set(first["id"])
    assert [lacking(found, entity) for entity in first["id"][:4]] == [set()] * 4


def test_brackets_and_footnote_marks_do_not_tell_headers_or_ids_apart():
    found = named({"id": ["a"], "Height (cm)": ["5"]}, {"id": ["a*"], "height_cm[1]": ["6"]})
    assert found.facts.rows() == [("a", "Height (cm)", "5"), ("a", "Height (cm)", "6")]


def test_ids_that_one_table_tells_apart_stay_apart():
    found = named({"id": ["aB", "Ab"], "c": ["x", "z"]}, {"id": ["Ab"], "c": ["w"]})
    assert lacking(found, "aB") == {("c", "z"), ("c", "w")}


def test_a_cell_with_too_many_matches_counts_as_unknown(monkeypatch):
    monkeypatch.setattr(possible, "MOST_MATCHES", 100)
    cells = ["2020"] * 50 + [f"2020-01-{day:02}" for day in range(1, 31)] + ["1999"]
    found = named({"name": [f"e{at}" for at in range(len(cells))], "c": cells})
    assert set(found.unknown.rows()) == {(f"e{at}", "c") for at in range(50)}
    assert lacking(found, "e50") == {("c", cell) for cell in cells[51:]}


def letters(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum())


@pytest.mark.parametrize("seed", range(3))
def test_a_search_of_the_raw_cells_finds_no_negated_value(seed):
    rng = random.Random(seed)
    pools = [
        ["Java", "Rust", "Kotlin", "Perl", "Swift"],
        ["México", "Côte d'Ivoire", "U.S.A.", "Viet Nam", "Guinea-Bissau"],
        ["東京", "大阪", "Москва", "القاهرة", "Αθήνα"],
        ["17", "23", "48", "59", "96"],
        ["2020-03-13", "2021-11-25", "1999-07-30", "1987-12-14"],
    ]
    respellings = [
        *[str] * 4,
        str.upper,
        lambda item: item.replace(".", "").replace("é", "e").replace("ô", "o"),
        lambda item: item + rng.choice(["[1]", "*", "†"]),
    ]
    wrappers = [*["{}"] * 4, "[{}]", "{{{}}}", "({})", "- {}", "{}."]

    def cell(pool, marks, wrapper, quote):
        items = [rng.choice(respellings)(item) for item in rng.sample(pool, rng.randint(1, 3))]
        return wrapper.format(rng.choice(marks).join(quote + item + quote for item in items))

    styles = [
        (pool, rng.sample([*SEPARATORS, *[",", ", ", "; "] * 5], rng.randint(1, 3)),
         rng.choice(wrappers), rng.choice(["", "", "", '"']))
        for pool in pools * 6
    ]  # fmt: skip
    header = [f"column {1000 + at}" for at in range(len(styles))]
    rows = {f"e{at}": [cell(*style) for style in styles] for at in range(12)}
    with Path("random.csv").open("w", encoding="utf-8", newline="") as file:
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(file, delimiter=",;\t"[seed % 3], quoting=quoting)
        writer.writerows([["name", *header], *([name, *row] for name, row in rows.items())])

    def items_in(text, pool):
        words = "|".join(re.findall(r"\d+", text)) if pool is pools[3] else letters(text)
        return {item for item in pool if letters(item) in words}

    found = [n for n in everything("random.csv") if n.value]
    assert len(found) > 500
    wrong = []
    for negation in found:
        at = header.index(negation.property)
        raw, pool = rows[negation.entity][at], styles[at][0]
        if items_in(negation.value, pool) <= items_in(raw, pool):
            wrong.append((raw, negation.value))
    assert not wrong, "\n".join(map(repr, wrong))


def test_no_negation_of_a_biopic_contradicts_its_own_rows(public_data):
    path, cells = public_data / "tables" / "biopics.csv", {}
    for row in csv.DictReader(path.read_text("latin-1").split("\n")):
        for header, cell in row.items():
            cells.setdefault((row["title"].strip(), header), set()).update(pieces(cell))
    found = kgneg.infer(path, peer_by=-1, k=60, min_confidence=0, encoding="latin-1")
    assert [n for n in found if pieces(n.value) <= cells.get((n.entity, n.property), set())] == []
    assert ("10 Rillington Place", "US") in {(n.entity, n.value) for n in found}


def pieces(text):
    return {piece.strip().casefold() for piece in re.split(r"[,/()]| and ", text)} - {""}
