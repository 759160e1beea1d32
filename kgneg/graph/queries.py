"""The SPARQL queries in `queries/`, and a user's own in their place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgneg import resources
from kgneg.errors import QueryError
from kgneg.options import File

# Oxigraph's parser recurses, and crashes the process a few thousand levels down.
MAX_BRACKETS = 1_000


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @classmethod
    def named(cls, name: str) -> "Query":
        return cls(f"{name}.rq", (resources.folder("queries") / f"{name}.rq").read_text("utf-8"))

    @classmethod
    def given(cls, query: File, role: str) -> "Query":
        """A user's query, as text or as a file."""
        name = f"Your {role} query"
        if isinstance(query, str) and "{" in query:
            found = cls(name, query)
        else:
            try:
                found = cls(name, Path(query).read_text("utf-8-sig"))
            except (OSError, UnicodeError) as error:
                raise QueryError(
                    f"Cannot read the query {query}: {error}. Give a UTF-8 file or a query's text."
                ) from error
        if found.text.count("{") + found.text.count("(") > MAX_BRACKETS:
            raise QueryError(f"{found.name} opens over {MAX_BRACKETS:,} brackets. Simplify it.")
        return found

    def bind(self, variable: str, terms: Sequence[str]) -> "Query":
        """Fills `VALUES ?variable { UNDEF }`, if the query has it, with terms of the store."""
        if not terms:
            return self
        clause = f"VALUES ?{variable} {{{{ {{}} }}}}"
        text = self.text.replace(clause.format("UNDEF"), clause.format(" ".join(terms)))
        return replace(self, text=text)
