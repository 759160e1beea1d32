"""A data set folder: train, valid and test files of triples, with names or coded as ids."""

import re
from pathlib import Path

import polars as pl

from kgneg.errors import SourceError, some
from kgneg.sources import triples
from kgneg.sources.inputs import Input

_ENDING = r"\.(?:txt|tsv|csv)(?:\.(?:gz|bz2|xz))?"
_NAMES = {"train": "train(?:ing)?", "valid": "valid(?:ation)?|val|dev", "test": "test(?:ing)?"}


def files(folder: Path) -> dict[str, Input]:
    """The file of each split that is there. Without a train file, the folder is no data set."""
    found = {}
    for split, name in _NAMES.items():
        # Where a folder has both, the files with names say more than those with ids.
        for coding in ("2id", ""):
            if matches := _matching(folder, rf"(?:.*[-_. ])?(?:{name}){coding}"):
                found[split] = matches
    if "train" not in found:
        return {}
    for split, matches in found.items():
        if len(matches) > 1:
            names = some([each.name for each in matches])
            raise SourceError(f"{folder} has several {split} files: {names}. Keep one.")
    return {split: matches[0] for split, matches in found.items()}


def label_files(folder: Path) -> list[Input]:
    return _matching(folder, "(?:.*[-_. ])?labels")


def read(file: Input, encoding: str | None) -> pl.DataFrame:
    """The `entity`, `property` and `value` of each triple, by name."""
    assert file.path is not None
    with file.explained():
        lines, is_counted = _after_the_count(file, encoding)
        rows = triples.of_lines(lines)
    nodes, relations = (_ids(file.path.parent, name, encoding) for name in ("entity", "relation"))
    # These layouts put the relation last: OpenKE's, with ids, and KB2E's, with names.
    swapped = rows.rename({"property": "value", "value": "property"})
    if is_counted and all(rows[name].str.contains("^[0-9]+$").all() for name in triples.COLUMNS):
        with file.explained():
            return pl.DataFrame(
                _named(swapped, column, relations if column == "property" else nodes)
                for column in triples.COLUMNS
            )
    if relations and rows["value"].is_in(list(relations.values())).all():
        rows = swapped
    return rows.select(triples.COLUMNS)


def _matching(folder: Path, stem: str) -> list[Input]:
    paths = (path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != ".")
    return [Input(path) for path in paths if re.fullmatch(stem + _ENDING, path.name.lower())]


def _after_the_count(file: Input, encoding: str | None) -> tuple[pl.DataFrame, bool]:
    lines = triples.lines(file.texts(encoding))
    first, *more = lines["cells"][0]
    if more or not re.fullmatch("[0-9]{1,18}", first):
        return lines, False
    if int(first) != lines.height - 1 or lines.height == 1:
        raise SourceError(
            f"its first line promises {int(first):,} lines, and {lines.height - 1:,} follow. "
            "If it is cut off, get it again; otherwise correct that line."
        )
    return lines.slice(1), True


def _ids(folder: Path, what: str, encoding: str | None) -> dict[str, str]:
    """The name of each id, if the folder has a file for that."""
    for file in _matching(folder, f"{what}2id"):
        with file.explained():
            cells = _after_the_count(file, encoding)[0]["cells"]
        return dict(zip(cells.list.last(), cells.list.first(), strict=True))
    return {}


def _named(rows: pl.DataFrame, column: str, names: dict[str, str]) -> pl.Series:
    if not names:
        return rows[column]
    named = rows[column].replace_strict(names, default=None, return_dtype=pl.String)
    for line, given in rows.filter(named.is_null())["line", column].head(1).rows():
        what = "relation" if column == "property" else "entity"
        raise SourceError(
            f"line {line} has the id {given}, which {what}2id lacks. "
            "Write each line as the ids of the head, the tail and the relation."
        )
    return named
