"""Whatever format holds the same facts gives the same result, or a message that names the cause."""

import bz2
import gzip
import io
import json
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import polars as pl
import pyoxigraph as ox
import pytest
from test_tables import CLEAN, ROWS, facts, text

import kgneg
from kgneg.sources import files, inputs, reading, splits
from kgneg.sources.inputs import Input
from kgneg.sources.settings import SourceSettings, TableSettings

RECORDS = [
    {"name": name, "job": job.split(","), "land": land or None} | ({"year": int(y)} if y else {})
    for name, job, land, y in ROWS[1:]
]
FRAME = pd.DataFrame(RECORDS)
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def database(**tables):
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, (header, *rows) in tables.items():
            pd.DataFrame(rows, columns=header).to_sql(name, connection, index=False)
        return connection.serialize()


def read(source, **table):
    return reading.read(source, SourceSettings(TableSettings(**table)))


def triples(source, **settings):
    return set(reading.read(source, SourceSettings(**settings)).sources[0].frames["rows"].rows())


SAME = {
    "list.json": json.dumps(RECORDS, indent=1),
    "sorted-keys.json": json.dumps(RECORDS, sort_keys=True),
    "utf-16.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "lines.jsonl": LINES.replace("\n", "\r\n\r\n"),
    "lines.txt.bz2": bz2.compress(LINES.encode()),
    "stream.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "envelope.json": json.dumps({"links": [{"a": 1}], "entities": {"n": 5, "items": RECORDS}}),
    "by-key.json": json.dumps({r["name"]: dict([*r.items()][1:]) for r in RECORDS}),
    "by-column.json": json.dumps(FRAME.to_dict("list")),
    "pandas-table.json": FRAME.to_json(orient="table", index=False),
    "pages.jsonl": json.dumps(RECORDS[:2]) + "\n" + json.dumps(RECORDS[2:]),
    "paged.json": json.dumps({"meta": {"n": 5, "of": 5}, "data": {"n": 5, "of": 5, "x": RECORDS}}),
    "rows.json": json.dumps(ROWS),
    **{f"pandas-{o}.json": FRAME.to_json(orient=o) for o in ("columns", "index", "split")},
    "one.zip": zipped({"d/a.csv": text(), "__MACOSX/d/._a.csv": "\0", "README.txt": "Hello"}),
    "two.zip": zipped({"a.csv": text(ROWS[:3]), "b.jsonl": LINES, "logo.png": "\0"}),
    "zip.download": zipped({"a.csv": text()}),
    "base.sqlite": database(notes=[["a", "b"], [1, 2]], **{'our "staff"': ROWS}),
    "base.unknown.gz": gzip.compress(database(staff=ROWS)),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_table(name, file):
    assert facts(file(name, SAME[name])) == CLEAN


def test_nested_records(file):
    records = [
        {"type": "x", "about": {"name": "Al"}, "labels": [{"id": 1, "tags": ["a", "b"]}], "x": 0.5},
        {"type": "x", "about": {"name": "Bo"}, "labels": [{"id": 2}, {"id": 3}], "x": None},
    ]
    expected = {("Al", "labels.tags", tag) for tag in "ab"} | {("Al", "x", "0.5")}
    expected |= {(name, "labels.id", n) for name, n in (("Al", "1"), ("Bo", "2"), ("Bo", "3"))}
    assert facts(file("t.json", json.dumps(records)), ignore="type") == expected
    assert facts(pl.DataFrame(records), entity_column="about.name", ignore="type") == expected


def test_several_sheets_tables_or_members(file):
    parts = {"a": ROWS[:3], "b": [ROWS[0], *ROWS[3:]], "c": [ROWS[0], ["Ed", "spy", "", ""]]}
    with pd.ExcelWriter("t.xlsx") as book:
        for name, (header, *rows) in parts.items():
            pd.DataFrame(rows, columns=header).to_excel(book, sheet_name=name, index=False)
    for source, sheets in (
        ("t.xlsx", ("a", "b")),
        (file("t.db", database(**parts)), ("a", "b")),
        (file("t.json", json.dumps(parts)), ("a", "b")),
        (
            file("t.zip", zipped({f"{n}.csv": text(p) for n, p in parts.items()})),
            ("a.csv", "b.csv"),
        ),
    ):
        assert facts(source, sheet=sheets) == CLEAN
        assert tuple(o.portion for o in read(source, sheet=sheets).origins) == sheets
    assert "largest table, 'b', and not 'a', 'c'" in read("t.db").notes[0]


def test_a_database_in_use_is_read_with_its_log():
    with closing(sqlite3.connect("t.db")) as connection:
        connection.executescript(
            "PRAGMA journal_mode=wal; CREATE TABLE t(name, job); INSERT INTO t VALUES('Al', 'spy')"
        )
        assert facts("t.db") == {("Al", "job", "spy")}


QUERY = """PREFIX wd: <http://www.wikidata.org/entity/>
SELECT ?itemLabel ?item ?job ?jobLabel ?jobDescription ?born {
    VALUES (?item ?itemLabel ?job ?jobLabel ?jobDescription ?born) {
        (wd:Q1 "Al \\"A\\", Jr"@en wd:Q8 "poet"@en "writes" 1990)
        (wd:Q1 "Al \\"A\\", Jr"@en wd:Q9 "cook"@en "cooks" 1990)
        (wd:Q2 "Bo"@en wd:Q8 "poet"@en "writes" 1990)
        (wd:Q3 "Bo"@en wd:Q9 "cook"@en UNDEF UNDEF)
    }
}"""


@pytest.mark.parametrize("name", ["r.csv", "r.tsv", "r.json", "r.xml"])
def test_sparql_results_with_labels(name, file):
    syntax = ox.QueryResultsFormat.from_extension(name[2:])
    source = file(name, ox.Store().query(QUERY).serialize(format=syntax))
    found = kgneg.infer(source, peer_by=-1, k=9, min_confidence=0).to_polars()
    assert len(kgneg.infer(source, peer_by="jobLabel", entities="Q2", min_confidence=0)) == 1
    rows = found.select("entity", "entity_label", "property", pl.coalesce("value_label", "value"))
    assert {(entity[-2:], *rest) for entity, *rest in rows.rows()} == {
        ("Q2", "Bo", "job", "cook"),
        ("Q3", "Bo", "job", "poet"),
        ("Q3", "Bo", "born", "1990"),
    }


EDGES = [("ann", "speaks", "french"), ("ann", "knows", "Bo, Jr"), ("cy", "speaks", "german")]


@pytest.mark.parametrize(
    ("header", "delimiter"),
    [
        ("Subject={0} Predicate={1} Object={2}", ","),
        ("head={0} tail={2} relation={1}", "\t"),
        ("Source={0} Target={2} Type=Directed Label={1} Weight=1", ";"),
        (":START_ID(Person)={0} :END_ID={2} :TYPE={1}", ","),
        ("id=e node1={0} label={1} node2={2}", "\t"),
        ("=7 head_id={0} relation_id={1} tail_id={2}", ","),
    ],
)
def test_edge_tables(header, delimiter, file, tmp_path):
    names, cells = zip(*(each.split("=") for each in header.split()), strict=True)
    rows = [[cell.format(*edge) for cell in cells] for edge in EDGES]
    source = file("train.csv", text([names, *rows], delimiter))
    assert triples(source) == triples(source, format="triples") == set(EDGES)
    assert set(splits.read(splits.files(tmp_path)["train"], None).rows()) == set(EDGES)
    assert read(source, entity_column=names.index(max(names))).sources[0].kind == "table"


def test_edges_in_json_and_frames(file):
    edges = pl.DataFrame(EDGES, ["head", "relation", "tail"], orient="row")
    assert triples(edges) == triples(file("e.jsonl", edges.write_ndjson())) == set(EDGES)
    assert triples(file("e.json", json.dumps(EDGES)), format="triples") == set(EDGES)


@pytest.mark.parametrize(
    "header",
    ["train,from,type,to", "subject,type,value,a", "id,start,end,label", "id,from,to,type,fare"],
)
def test_tables_that_are_not_of_edges(header, file):
    assert read(file("t.csv", f"{header}\na,b,c,d")).sources[0].kind == "table"


def negated(source, entity, **options):
    found = kgneg.infer(source, peer_by=-1, k=99, min_confidence=0, **options)
    return {(each.property, each.value) for each in found if each.entity == entity}


def test_a_typed_edge_table_negates_no_other_spelling_or_item(file, tmp_path):
    edges = ["a speaks French", "b speaks French", "b speaks Thai", "b speaks Urdu"]
    edges += ["c Speaks french", "c speaks Thai/Lao"]
    source = file("e.csv", text(map(str.split, ["subject predicate object", *edges])))
    kgneg.Store(tmp_path / "kb").load(source)
    assert negated(source, "c") == negated(tmp_path / "kb", "c") == {("speaks", "Urdu")}
    assert ("c", "Speaks", "french") in triples(source, format="triples")


def test_an_undirected_edge_holds_both_ways(file):
    source = file("e.csv", "Source,Target,Type,Label\na,b,Undirected,knows\nb,c,Directed,knows")
    assert triples(source) == {("a", "knows", "b"), ("b", "knows", "a"), ("b", "knows", "c")}


def test_a_query_services_unknown_value_may_be_any(file):
    rows = "item,job,land\na,poet,Peru\nb,http://www.wikidata.org/.well-known/genid/1,Fiji"
    assert negated(file("q.csv", rows), "b") == {("land", "Peru")}


def test_schema_org_markup_without_ids_is_known_by_its_names(file):
    films = [{"@type": "Movie", "name": name, "genre": genre} for name, genre in ("Ax", "By")]
    source = file("f.jsonld", json.dumps({"@context": "https://schema.org", "@graph": films}))
    assert negated(source, "A") == {("genre", "y")}


def test_a_zips_description_of_itself_is_no_table(file):
    members = {"t.csv": text(), "datapackage.json": '{"name": "t"}', "notes.txt": "Free to use."}
    assert facts(file("t.zip", zipped(members))) == CLEAN


def test_kgtk_dates_and_texts(file):
    values = ["^1990-01-01T00:00:00Z/9", "^1991-03-04T00:00:00Z/11", "'Al'@en"]
    rows = [["node1", "label", "node2"], *(["Q1", "P1", value] for value in values)]
    found = triples(file("k.tsv", text(rows, "\t")))
    assert {value for *_, value in found} == {"1990", "1991-03-04", "Al"}


def test_kgtk_labels_and_qualifiers(file):
    lines = "id node1 label node2|e1 Q1 P1 Q2|e2 e1 P580 1990|e3 Q1 label 'Al'@en|"
    edges, labels = read(file("k.tsv", lines.replace(" ", "\t").replace("|", "\n"))).sources
    assert edges.frames["rows"].rows() == [("Q1", "P1", "Q2")]
    assert labels.frames["rows"].rows() == [("Q1", "Al")]


@pytest.mark.parametrize("line", ["{}\t{}\t{}\t.", "{} {} {} .", "{}\t{}\t{} .", "{} {} {}."])
def test_triples_with_a_closing_full_stop(line, file):
    edges = {("a", "r", "b"), ("b", "r", "1.5")}
    source = file("t.txt", "\n".join(line.format(*edge) for edge in edges))
    assert triples(source, format="triples") == edges


def test_a_full_stop_in_a_name_stays(file):
    edges = {("a", "r", "Acme Inc."), ("b", "r", "."), ("c", "r", "U.S.")}
    assert triples(file("t.txt", text(edges, "\t")), format="triples") == edges


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Москва Казань Самара центральная троллейбус сибирская"),
        ("gbk", "北京市 上海市 广东省 中华人民共和国 经济发展 交通运输"),
        ("cp932", "東京都 大阪府 ひらがな カタカナ 北海道 にほんのまち"),
        ("cp1252", "5€ 12€ £7 20°C"),
        ("koi8-r", "Москва Казань Самара центральная троллейбус сибирская"),
        ("cp1252", "€5 €20 O’Neill"),
        ("cp1252", "Zoë Müller José François Österreich España"),
    ],
)
def test_encodings(encoding, words, file):
    rows = [[f"e{n}", word] for n, word in enumerate(words.split())]
    padding = b"\n" * (1 << 20) * (encoding == "gbk")
    source = file("t.csv", b"name,word\n" + padding + text(rows).encode(encoding))
    found = read(source)
    assert set(found.sources[0].frames["values"]["text"]) == set(words.split())
    assert found.notes[0].startswith("Read t.csv as ")


def test_a_stray_byte_garbles_nothing_else(file):
    source = file("t.csv", "name,land\nZoë,Österreich\n".encode() + b"Ren\xe9,Peru\n")
    assert facts(source) == {("Zoë", "land", "Österreich"), ("René", "land", "Peru")}
    with pytest.raises(kgneg.SourceError, match="it is not utf-8 text"):
        facts(source, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "form"),
    [
        ("a.owl", "# An ontology\n@prefix : <x:> .", "ttl"),
        ("a.owl", "<x:a> a <x:B> .", "ttl"),
        ("a.owl", '<?xml version="1.0"?><rdf:RDF/>'.encode("utf-16"), "rdf"),
        ("a.owl", '[{"@id": "x:a"}]', "jsonld"),
        ("a.json", '{"@context": {}, "labels": "Q1"}', "jsonld"),
        ("a.json", '{"entities": {"Q1": {}}}', "wikibase"),
        ("a.json", '[{"id": "Q1", "type": "item", "job": "poet"}]', "records"),
        ("a.jsonl", '{"event": "a", "inference": {}}', "atomic"),
        ("a.jsonl", '{"id": 1, "entities": {}, "labels": []}', "records"),
        ("a.txt", "<x:a> <x:b> <x:c> .\n" * 2, "nt"),
        ("a.tsv", "a\tb\tc\t.\n" * 2, "triples"),
        ("a.csv", "[id],[name]\n1,a\n", "csv"),
        ("a.csv", "prefix,base\nMr,a\n", "csv"),
    ],
)
def test_content_decides_an_ambiguous_extension(name, content, form, file):
    assert files.format_of(Input(file(name, content)), None) == form


BAD = {
    "cut.json": (json.dumps(RECORDS)[:-9], "cut off"),
    "quotes.jsonl": ("{\"a\": 1}\n{'a': 2}\n", "not JSON at line 2, column 2"),
    "page.csv": ("<!DOCTYPE html><html>a,b\nc,d", "a web page"),
    "numbers.json": ("[1, 2]", "record 1 is not an object"),
    "none.json": ("[]", "no records"),
    "deep.json": ('[{"a":' * 60 + "1" + "}]" * 60, "over 100 levels"),
    "deeper.json": ("[" * 100_000, "over 100 levels"),
    "ask.json": ('{"head": {}, "boolean": true}', "ASK query"),
    "cut.srx": ('<sparql><head><variable name="a"/></head><results>', "cut off or malformed"),
    "cut.zip": (SAME["one.zip"][:-30], "cut off or damaged"),
    "pictures.zip": (zipped({"a.png": ""}), "no table or graph"),
    "member.zip": (zipped({"a.csv": text(), "b.csv": "a\nb"}), "b.csv in .* only one column"),
    "cut.db": (SAME["base.sqlite"][:5000], "not a readable SQLite database"),
    "edges.csv": ("subject,predicate,object\na,,b\n", "row 2 lacks its subject or its relation"),
    **{
        f"bomb.{end}": (pack(b"\n" * 2_000_000), "unpacks to over 200 times")
        for end, pack in {
            "csv.gz": gzip.compress,
            "jsonl.gz": gzip.compress,
            "zip": lambda data: zipped({"a.csv": data}),
            "xlsx": lambda data: zipped({"xl/workbook.xml": data}),
        }.items()
    },
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_get_a_clear_error(name, file, monkeypatch):
    monkeypatch.setattr(inputs, "_ALWAYS_UNPACKED", 1_000_000)
    content, complaint = BAD[name]
    with pytest.raises(kgneg.SourceError, match=f"^Cannot read .*{complaint}") as error:
        read(file(name, content))
    assert str(error.value).count("Cannot read") == 1
