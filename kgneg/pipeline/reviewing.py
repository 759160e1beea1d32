"""What a reviewer is asked, and the verdicts that come back in a spreadsheet."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from kgneg.errors import SourceError, UsageError, some
from kgneg.graph.namespaces import prefixes_under
from kgneg.graph.terms import Terms
from kgneg.options import File
from kgneg.outputs.publication import TERMS
from kgneg.outputs.rows import labelled
from kgneg.sources import files, tables
from kgneg.sources.inputs import Input
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import frames, layout
from kgneg.sources.table.grid import Grid
from kgneg.store.folder import State
from kgneg.store.tables import Tables
from kgneg.store.verdicts import COUNTS, KIND, VerdictLog
from kgneg.text.formulas import FORMULA
from kgneg.text.layout import counted
from kgneg.text.wording import sentences

_NEEDED, _OPTIONAL = ("entity", "property", "value", "verdict"), ("condition", "note", "reviewed")
_VERDICTS = {
    "confirmed": "confirmed", "confirm": "confirmed", "c": "confirmed",
    "refuted": "refuted", "refute": "refuted", "r": "refuted",
    "undo": None,
}  # fmt: skip


def candidates(stored: Tables) -> pl.DataFrame:
    """The negations and gaps without a verdict, those most worth a reviewer's time first.

    That is the salience, without the confidence that it includes, times the doubt: the variance
    p(1 - p) of the answer. An entity's further candidates count less, for variety.
    """
    negations = stored.current.negations.filter(pl.col("verdict").is_null(), ~pl.col("asserted"))
    rows = pl.concat([stored.open_gaps, negations], how="diagonal")
    rows = rows.unique(TERMS, keep="last", maintain_order=True)
    sure = pl.col("confidence").clip(0.02, 0.98)
    salience = (pl.col("salience") / pl.col("confidence") ** 2).fill_nan(None).clip(0, 1)
    worth = pl.coalesce(salience, "frequency") * sure * (1 - sure)
    rows = rows.with_columns(worth=worth).sort("worth", descending=True, maintain_order=True)
    repeats = (pl.int_range(1, pl.len() + 1).over(each) for each in ("entity", TERMS[1:]))
    rows = rows.with_columns(worth=pl.col("worth") / (next(repeats) * next(repeats)).sqrt())
    return rows.sort("worth", descending=True, maintain_order=True).drop("worth")


def named(rows: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """Verdicts as a table for people, which `read_sheet` takes back."""
    used = TERMS if rows["condition"].count() else TERMS[:3]

    def column(name: str, part: str) -> pl.Expr:
        return pl.col(name).replace_strict(terms["term"], terms[part], return_dtype=pl.String)

    labels = [column(name, "label").alias(f"{name}_label") for name in used]
    names = [column(name, "name") for name in used]
    return rows.select(
        *names[:3],
        "verdict",
        "note",
        "reviewed",
        KIND,
        *names[3:],
        *labels * bool(terms["label"].count()),
    )


def worksheet(stored: Tables) -> pl.DataFrame:
    """The candidates in order, each with its sentence and empty cells for a verdict and a note."""
    rows, empty = candidates(stored), pl.lit(None, pl.String)
    sheet = named(rows.with_columns(note=empty), stored.found.terms).drop("reviewed")
    negation = sentences.statements(labelled(sheet)).alias("negation")
    return sheet.insert_column(0, negation).hstack(rows["support", "peers", "confidence"])


def read_sheet(source: File | pl.DataFrame, encoding: str | None = None) -> pl.DataFrame:
    """The filled rows of a table of verdicts, as text."""
    if isinstance(source, pl.DataFrame):
        return _filled([frames.read_polars(source)])
    with (file := Input.at(source)).explained():
        form = files.format_of(file, None)
        (grids,) = tables.sheets(file, form, SourceSettings(encoding=encoding)).values()
        return _filled(grids)


def _filled(grids: Iterable[Grid]) -> pl.DataFrame:
    blocks = list(layout.data_blocks(grids, None))
    header = [
        re.sub(r"s?(?:[ _.]*\(?\d+\)?)?$", "", name.casefold()) for name in blocks[0].header or []
    ]
    if lacking := [name for name in _NEEDED if name not in header]:
        raise SourceError(
            f"it has no column {some(lacking)}. A table of verdicts needs entity, property, value "
            "and verdict."
        )
    is_guarded = pl.col("text").str.contains("^'") & pl.col("text").str.slice(1).str.contains(
        FORMULA
    )
    text = pl.when(is_guarded).then(pl.col("text").str.slice(1)).otherwise("text")
    # A reviewer may have added a column of the same name as one that kgneg wrote.
    rows = pl.concat(block.cells for block in blocks).group_by("row", maintain_order=True).agg(
        text.filter(pl.col("column").is_in(_columns(header, name))).last().alias(name)
        for name in (*_NEEDED, *_OPTIONAL)
    ).drop_nulls("verdict")  # fmt: skip
    for row, verdict, *needed in rows.select("row", "verdict", "entity", "property").rows():
        if verdict.casefold() not in _VERDICTS:
            raise SourceError(
                f"row {row + 1} has the verdict {verdict!r}. Write confirmed if the negation "
                "holds, refuted if the statement is true, undo, or nothing."
            )
        if None in needed:
            raise SourceError(f"row {row + 1} has a verdict, and lacks an entity or a property.")
    verdict = pl.col("verdict").str.to_lowercase().replace_strict(_VERDICTS, return_dtype=pl.String)
    return rows.with_columns(verdict).drop("row")


def _columns(header: list[str], name: str) -> list[int]:
    return [at for at, each in enumerate(header) if each == name]


def add(state: State, sheet: pl.DataFrame) -> list[str]:
    """Appends a sheet's verdicts to the log. Returns notes."""
    new = _new_verdicts(sheet, Tables.read(state), VerdictLog.read(state.folder))
    if new.rows.height:
        new.append_to(state.folder)
    counts = new.rows["verdict"].fill_null("taken back").value_counts().sort("verdict").rows()
    kinds = ", ".join(f"{count:,} {verdict}" for verdict, count in counts)
    notes = [f"Kept {counted(new.rows.height, 'new verdict')}{kinds and ': '}{kinds}."]
    known = sheet.height - new.rows.height
    return notes + [f"The store had another {known:,} already."] * bool(known)


def _new_verdicts(sheet: pl.DataFrame, stored: Tables, log: VerdictLog) -> VerdictLog:
    """The rows of a sheet in terms, without those that the log has already."""
    found = stored.found
    known = pl.concat([found.terms, log.terms]).unique("term", keep="first", maintain_order=True)
    claims = pl.concat([log.rows, stored.gaps, found.negations], how="diagonal")
    claims = claims.select(*TERMS, *COUNTS).unique(TERMS, keep="last", maintain_order=True)
    rows = _in_terms(sheet, Terms(known, prefixes_under(found.minter.base)), claims, stored.facts)
    differ = rows.filter(pl.col("verdict").n_unique().over(TERMS) > 1)
    for names in named(differ.head(1), known).select(TERMS[:3]).rows():
        raise UsageError(f"There are two verdicts on {some([*filter(None, names)])}. Keep one.")
    before = log.standing().select(*TERMS, was="verdict", noted="note")
    rows = rows.unique(TERMS, keep="last", maintain_order=True)
    for other in (claims, before):
        rows = rows.join(other, on=TERMS, how="left", nulls_equal=True, maintain_order="left")
    has_new_note = pl.col("note").is_not_null() & pl.col("note").ne_missing(pl.col("noted"))
    rows = rows.filter(pl.col("verdict").ne_missing(pl.col("was")) | has_new_note)
    # A date in the sheet is that of the verdict before, unless the store has none.
    date = pl.col("reviewed").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", strict=False)
    is_copied = pl.col("was").is_null() & date.is_not_null()
    return VerdictLog.of(rows.with_columns(reviewed=pl.when(is_copied).then("reviewed")), known)


def _in_terms(
    sheet: pl.DataFrame, terms: Terms, claims: pl.DataFrame, facts: pl.DataFrame
) -> pl.DataFrame:
    """A row means the claims that are written as it is. If there are none, each name is sought."""
    written, names = terms.table["term"], terms.table["name"].str.strip_chars()
    as_written = claims.select(
        pl.col(TERMS).replace_strict(written, names), pl.col(TERMS).name.prefix("term_")
    )
    rows = sheet.join(
        as_written, on=TERMS, how="left", nulls_equal=True, maintain_order="left_right"
    )
    facts, is_open = facts.with_columns(condition="property"), pl.col("term_entity").is_null()
    unmatched = rows.select(pl.when(is_open).then(name) for name in TERMS)
    return rows.with_columns(
        rows[f"term_{name}"]
        .fill_null(_terms(unmatched[name], terms, claims[name], facts[name]))
        .alias(name)
        for name in TERMS
    ).select(sheet.columns)


def _terms(names: pl.Series, terms: Terms, *pools: pl.Series) -> pl.Series:
    """What each name means: first among the terms of the earliest pool, and last among all."""
    written, given = terms.table["term"], names.drop_nulls().unique(maintain_order=True)
    if given.is_empty():
        return names
    among = [np.flatnonzero(written.is_in(pool.unique().implode())) for pool in pools]
    # A spreadsheet may have rewritten a number or a date.
    at, meant = terms.could_mean(given)
    is_only = np.bincount(at, minlength=len(given))[at] == 1
    spelled = dict(
        zip(given.gather(at[is_only]), terms.table["name"].gather(meant[is_only]), strict=True)
    )
    numbers = terms.each(names.name, given.replace(spelled), *among, None)
    return names.replace_strict(given, written.gather(numbers), default=None)
