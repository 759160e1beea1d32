"""The SPARQL queries in `queries/`, and a user's own in their place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgneg import resources
from kgneg.errors import QueryError, unknown
from kgneg.options import File

# Oxigraph's parser recurses, and crashes the process a few thousand levels down.
MAX_BRACKETS = 1_000


@dataclass(frozen=True)
class Query:
    name: str
    text: str
    path: Path | None = None
    """The file of a user's query."""

    @classmethod
    def named(cls, name: str) -> "Query":
        return cls(f"{name}.rq", (resources.folder("queries") / f"{name}.rq").read_text("utf-8"))

    @classmethod
    def given(cls, query: File, role: str) -> "Query":
        """A user's query in place of one of kgneg's, as text or as a file."""
        found = cls(f"Your {role} query", *_read(query))
        if found.text.count("{") + found.text.count("(") > MAX_BRACKETS:
            raise QueryError(f"{found.name} opens over {MAX_BRACKETS:,} brackets. Simplify it.")
        return found

    @classmethod
    def asked(cls, query: File) -> "Query":
        """A query for a store: its text, its file, or the name of one in `queries/`."""
        is_name = isinstance(query, str) and re.fullmatch(r"[\w-]{1,99}(\.rq)?", query)
        if not is_name or Path(query).is_file():
            return cls("The query", *_read(query))
        if not (resources.folder("queries") / f"{Path(query).stem}.rq").is_file():
            raise unknown("query", query, list(resources.named_queries()))
        return cls.named(Path(query).stem)

    def has_gap_for(self, variable: str) -> bool:
        return _values(variable, ["UNDEF"]) in self.text

    def bind(self, variable: str, terms: Sequence[str]) -> "Query":
        """Fills `VALUES ?variable { UNDEF }`, if the query has it, with terms of the store."""
        if not terms:
            return self
        text = self.text.replace(_values(variable, ["UNDEF"]), _values(variable, terms))
        return replace(self, text=text)


def _values(variable: str, terms: Sequence[str]) -> str:
    return f"VALUES ?{variable} {{ {' '.join(terms)} }}"


def _read(query: File) -> tuple[str, Path | None]:
    if isinstance(query, str) and re.search(r"(?i)\{|\bDESCRIBE\s+\S*[:<?]", query):
        return query, None
    try:
        return Path(query).read_text("utf-8-sig"), Path(query)
    except (OSError, UnicodeError) as error:
        raise QueryError(
            f"Cannot read the query {query}: {error}. Give a UTF-8 file or a query's text."
        ) from error
