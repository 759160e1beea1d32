"""IRIs, the Oxigraph store, the SPARQL queries, and their answers as integer arrays."""
