"""How every Wikibase forms its IRIs from its base, such as `http://www.wikidata.org/`."""

import re

import polars as pl

from kgneg.errors import UsageError
from kgneg.graph.namespaces import term

WIKIDATA = "http://www.wikidata.org/"
ONTOLOGY = "http://wikiba.se/ontology#"
ID = r"[QPLM][0-9]+(?:-[FS][0-9]+)?"
ENTITY = rf"^<(.*/)entity/({ID})>$"
DIRECT = r"^<(.*/)prop/direct/(P[0-9]+)>$"
NO_VALUE = r"^<(.*/)prop/novalue/(P[0-9]+)>$"
UNKNOWN = "_:unknown"
"""The start of each blank node that stands for `somevalue`."""
TENURE = "_:tenure"
"""The start of each blank node that holds a time qualifier."""
BEST_RANK_PROPERTY = term("neg:BestRankProperty")
"""The class of the properties for which a source hides outranked values, as a truthy dump does."""
MEASURE = term("neg:measure")
"""`wdt:P2047 neg:measure "120"^^wd:Q7727` says that the property has that value in that unit."""
PRECISION = "https://w3id.org/kgneg/precision/"
"""With Wikibase's number for it, the unit of a date that is coarser than a year."""
YEAR_PRECISION = 9
CHAINS = {"P279": "subclass of", "P131": "located in the administrative territorial entity"}
"""What holds of a value holds of its value for these: a physicist is a scientist."""


def base_of(given: str | None) -> str:
    """
    >>> base_of("https://kb.example/entity/"), base_of("Wikidata")
    ('https://kb.example/', 'http://www.wikidata.org/')
    """
    if not given or re.fullmatch(r"(?i)(https?://)?(www\.)?wikidata(\.org.*)?", given):
        return WIKIDATA
    if not re.fullmatch(r"https?://[^\s<>\"{}|^`\\]+", given):
        raise UsageError(f"--wikibase takes wikidata, or a base such as {WIKIDATA}, not {given!r}.")
    return given.rstrip("/").removesuffix("/entity") + "/"


def entity(base: str, identifier: str) -> str:
    return f"<{_base_of_media(base) if identifier.startswith('M') else base}entity/{identifier}>"


def entities(base: str, ids: pl.Expr) -> pl.Expr:
    """`entity` for a column."""
    start = pl.when(ids.str.starts_with("M")).then(pl.lit(_base_of_media(base)))
    return "<" + start.otherwise(pl.lit(base)) + "entity/" + ids + ">"


def _base_of_media(base: str) -> str:
    """Commons describes its files with Wikidata's properties and items."""
    return "https://commons.wikimedia.org/" if base == WIKIDATA else base


def direct(base: str, property_id: str) -> str:
    return f"<{base}prop/direct/{property_id}>"


def as_direct(property_: pl.Expr) -> pl.Expr:
    """The `wdt:` form of any form of a property."""
    return property_.str.replace(r"/(?:entity|prop(?:/[a-z-]+)?)/(P[0-9]+)>$", "/prop/direct/$1>")


def forms(direct_terms: list[str], form: str) -> list[str]:
    """
    >>> forms(["<x/prop/direct/P1>", "<x/other>"], "prop/statement")
    ['<x/prop/statement/P1>']
    """
    matches = filter(None, (re.match(DIRECT, each) for each in direct_terms))
    return [f"<{found[1]}{form}/{found[2]}>" for found in matches]


def is_chain(property_: str) -> bool:
    return property_.endswith(tuple(f"/{identifier}>" for identifier in CHAINS))
