"""Fills a query's `VALUES ?variable { UNDEF }` with the terms that a user's names mean."""

import re

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph.iris import Minter
from kgneg.graph.namespaces import prefixes_under
from kgneg.graph.queries import Query
from kgneg.graph.terms import Terms
from kgneg.outputs.publication import TERMS
from kgneg.store import frames
from kgneg.store.folder import State


def bound(query: Query, given: dict[str, list[str]], state: State) -> Query:
    minter = Minter.under(state.manifest.base_iri)
    tables = frames.read(state.path / "tables", "terms", "negations")
    terms = Terms(tables["terms"], prefixes_under(minter.base))
    written = terms.table["term"]
    for variable, names in given.items():
        if not query.has_gap_for(variable):
            raise UsageError(
                f"{query.name} takes no --{variable}: it has no VALUES ?{variable} {{ UNDEF }}."
            )
        if variable == "negation":
            ids = [re.split("[/:]", name.strip("<>"))[-1] for name in names]
            if absent := set(ids) - set(tables["negations"].filter(pl.col("id").is_in(ids))["id"]):
                raise UsageError(f"There is no negation {min(absent)!r}. Give its IRI or its id.")
            query = query.bind(variable, [minter.iri("negation", each) for each in ids])
            continue
        # A name means first what negations use it for, then any IRI, and last a literal.
        used = tables["negations"][variable].unique() if variable in TERMS else written.clear()
        pools = (written.is_in(used.implode()), written.str.starts_with("<"))
        asked = pl.Series(list(map(str, names)))
        numbers = terms.each(variable, asked, *map(np.flatnonzero, pools), None)
        query = query.bind(variable, written.gather(numbers).to_list())
    return query
