"""Reports, previews and notebooks."""

import re
from html.parser import HTMLParser
from pathlib import Path

import polars as pl
import pytest

import kgneg
from kgneg.pipeline import reporting

HOSTILE = "<script>x</script> [a](http://b) *c* | {{ 7*7 }}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        assert all(link.startswith("#") for name, link in attrs if name in ("href", "src"))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def countries():
    return kgneg.infer("sample:countries")


def test_a_report_has_the_findings_every_list_and_the_notes(countries, tmp_path):
    countries.write(tmp_path / "r.html", tmp_path / "r.md")
    page, markdown = Page((tmp_path / "r.html").read_text()).text, (tmp_path / "r.md").read_text()
    first = kgneg.infer("sample:countries", top=1)[0].sentence
    assert f"1. {first}." in markdown.replace("**", "")
    assert first.partition(", unlike")[0] in page and countries.notes[0] in page
    assert set(re.findall("(?m)^### (.*)", markdown)) == {each.entity for each in countries}
    assert len(re.findall(r"(?m)^\d+\. ", markdown)) == 20 + len(countries)


def test_a_large_run_says_what_it_leaves_out(countries, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "_ENTITIES_REPORTED", 4)
    countries.write(tmp_path / "r.md")
    text, entities = (tmp_path / "r.md").read_text(), {each.entity for each in countries}
    assert text.count("\n### ") == 4 and f"the other {len(entities) - 4}." in text


def test_no_statement_is_both_a_negation_and_a_gap(tmp_path):
    table = pl.DataFrame({"name": list("abcdefghij"), "pet": ["cat,dog"] * 9 + ["cat"]})
    for least, is_gap in ((0, False), (0.8, True)):
        found = kgneg.infer(table, peer_by=-1, completeness=0.3, min_confidence=least)
        found.write(file := tmp_path / "r.md")
        assert ("| j | pet | dog |" in file.read_text()) == is_gap
        assert ("**j** does not have dog" in file.read_text()) != is_gap


def test_users_text_stays_text(tmp_path):
    table = pl.DataFrame({"name": [HOSTILE, "b", "c"], "<i>": ["x", "<u>", "<u>"]})
    found = kgneg.infer(table, peer_by=-1, min_confidence=0)
    found.write(tmp_path / "r.html", tmp_path / "r.md")
    scores = kgneg.score(table, [(HOSTILE, "<i>", "<u>")])
    for html in (Path(tmp_path, "r.html").read_text(), found._repr_html_(), scores._repr_html_()):
        page = Page(html)
        assert HOSTILE in page.text and not page.tags & {"script", "i", "u"}
    assert not re.search(r"(?<!\\)[<\[]", (tmp_path / "r.md").read_text())


def test_the_preview_starts_with_the_top_findings(countries):
    top = kgneg.infer("sample:countries", top=12)
    lines = ["Top findings", *(f"{at:3}. {each.sentence}." for at, each in enumerate(top, 1))]
    assert repr(top).splitlines() == lines
    assert repr(countries).splitlines()[:11] == lines[:11]
    assert [each.sentence for each in kgneg.explain("sample:countries")] == [
        each.sentence for each in top[:10]
    ]
