"""Tables, RDF and triple lists, turned into triples in a store."""
