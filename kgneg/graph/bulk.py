"""The fastest way of getting lines of RDF into Oxigraph."""

import polars as pl
import pyoxigraph as ox


def insert(store: ox.Store, lines: bytes, on_disk: bool = False) -> None:
    """Adds N-Quads that kgneg wrote. A blank node is the same one in every call."""
    # Loading would rename blank nodes. Polars looks for them twice as fast as Python does.
    if pl.Series([lines]).bin.contains(b"_:").item():
        store.bulk_extend(ox.parse(lines, ox.RdfFormat.N_QUADS, lenient=True))
    else:
        (store.bulk_load if on_disk else store.load)(lines, ox.RdfFormat.N_QUADS, lenient=True)
