"""The fastest way of getting lines of RDF into Oxigraph."""

import pyoxigraph as ox


def insert(store: ox.Store, lines: bytes, on_disk: bool = False) -> None:
    """Adds N-Quads that kgneg wrote. A blank node is the same one in every call."""
    if b"_:" in lines:  # loading would rename blank nodes
        store.bulk_extend(ox.parse(lines, ox.RdfFormat.N_QUADS, lenient=True))
    else:
        (store.bulk_load if on_disk else store.load)(lines, ox.RdfFormat.N_QUADS, lenient=True)
