"""A run as one document to hand on, in HTML or Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import polars as pl

from kgneg.graph.provenance import Run
from kgneg.text.layout import counted
from kgneg.text.terminal import printable
from kgneg.text.wording import sentences


@dataclass(frozen=True)
class Report:
    """The frames have the columns that `sentences` takes."""

    run: Run
    counts: dict[str, int]
    """The run's `entities`, `facts`, `negations` and `withheld`."""
    notes: Sequence[str]
    top: pl.DataFrame
    lists: pl.DataFrame
    """In order of each entity's `place`, and then of rank."""
    unlisted: int
    """How many further entities have negations."""
    gaps: pl.DataFrame
    gap_count: int
    searched: int
    """Among how many entities the gaps were sought."""


def write(report: Report, form: str, file: IO[bytes]) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=form == "html",
        finalize=_as_html_text if form == "html" else _as_markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"commas": "{:,}".format, "percent": _percent, "counted": counted}
    lists: dict[object, list[dict[str, object]]] = {}
    for row in _rows(report.lists):
        lists.setdefault(row["place"], []).append(row)
    settings = report.run.to_dict()
    page = environment.get_template(f"report.{form}").render(
        vars(report),
        title=", ".join(dict.fromkeys(origin.name for origin in report.run.origins[:3])),
        top=_rows(report.top),
        lists=list(lists.values()),
        gaps=report.gaps.to_dicts(),
        notes=list(dict.fromkeys(report.notes)),
        settings={
            name.replace("_", " "): ", ".join(map(str, v)) if isinstance(v, list) else v
            for name, v in (settings["scope"] | settings["method"]).items()
            if name != "base_iri"
        },
    )
    file.write(page.encode())


def _rows(worded: pl.DataFrame) -> list[dict[str, object]]:
    parts = sentences.claim_parts(worded)
    is_whole = sentences.statements(worded) == sentences.claims(worded)  # a template named it
    return worded.with_columns(*parts, sentences.contrasts(worded), is_whole=is_whole).to_dicts()


def _percent(share: float) -> str:
    """Only a certainty rounds to 100%."""
    return f"{min(share, 0.99) if share < 1 else 1:.0%}"


def _as_html_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _as_markdown_text(value: object) -> str:
    r"""
    >>> print(_as_markdown_text("1. <b>a|b</b> [c](http://d)"))
    1\. \<b\>a\|b\</b\> \[c\](http\://d)
    """
    marks = r"[\\`*_\[\]<>|#&~$@]|:(?=//)|(?<=www)\.|^[-+=]|(?:(?<=^\d)|(?<=\d\d))[.)](?= )"
    return re.sub(marks, r"\\\g<0>", printable(str(value)))
