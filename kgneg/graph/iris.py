"""The IRIs and literals that kgneg makes from names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl
import pyoxigraph as ox

from kgneg.errors import UsageError

Folder = Literal["entity", "property", "negation", "group", "run", "source"]
_UNSAFE = r"[^\p{L}\p{Nd} .~-]"


def is_iri(term: str) -> bool:
    """Only a term that passes this may be put into a query."""
    try:
        ox.NamedNode(term[1:-1])
    except ValueError:
        return False
    return term.startswith("<")


def string_literal(text: pl.Expr) -> pl.Expr:
    """`text` as a literal of N-Triples and Turtle."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    escapes = {chr(code): f"\\u{code:04X}" for code in (*range(32), 127)} | escapes
    return pl.format('"{}"', text.str.replace_many(escapes))


@dataclass(frozen=True)
class Minter:
    """Makes IRIs under a base. Two different names never get the same one."""

    base: str

    @classmethod
    def under(cls, base: str) -> "Minter":
        base = base if base.endswith(("/", "#", ":")) else base + "/"
        try:
            ox.NamedNode(base + "entity/a")
        except ValueError as error:
            raise UsageError(
                f"{base!r} is not an absolute IRI ({error}). "
                "Give --base-iri one such as https://example.org/."
            ) from None
        return cls(base)

    def iri(self, folder: Folder, local: str) -> str:
        """Like `term`, for one name."""
        return f"<{self.base}{folder}/{local}>"

    def term(self, folder: Folder, local: pl.Expr) -> pl.Expr:
        """The IRI for a local name that needs no escaping, in angle brackets."""
        return pl.concat_str(pl.lit(f"<{self.base}{folder}/"), local, pl.lit(">"))

    def terms(self, folder: Folder, names: pl.Series) -> pl.Series:
        """
        >>> Minter("x:").terms("entity", pl.Series(["Kurt Gödel", "a_b <c>", ".."])).to_list()
        ['<x:entity/Kurt_Gödel>', '<x:entity/a%5Fb_%3Cc%3E>', '<x:entity/%2E%2E>']
        """
        return names.to_frame("name").select(self.minting(folder, names)("name")).to_series()

    def minting(self, folder: Folder, names: pl.Series) -> Callable[[str], pl.Expr]:
        """A function that gives the IRIs for any column of these names."""
        unsafe = names.filter(names.str.contains(_UNSAFE)).str.extract_all(_UNSAFE)
        unsafe = unsafe.explode().drop_nulls().unique()
        escapes = {char: "".join(f"%{byte:02X}" for byte in char.encode()) for char in unsafe}
        dots = {".": "%2E", "..": "%2E%2E"}  # a path would drop these segments
        has_dots = names.is_in(list(dots)).any()

        def mint(column: str) -> pl.Expr:
            local = pl.col(column).str.replace_many({" ": "_"} | escapes)
            return self.term(folder, local.replace(dots) if has_dots else local)

        return mint
