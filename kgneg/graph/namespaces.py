"""The prefixes that every query and every name may use."""

import re

NAMESPACES = {
    "neg": "https://w3id.org/kgneg/ns#",
    "atomic": "https://w3id.org/kgneg/atomic#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "prov": "http://www.w3.org/ns/prov#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dct": "http://purl.org/dc/terms/",
    "void": "http://rdfs.org/ns/void#",
    "sh": "http://www.w3.org/ns/shacl#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "schema": "http://schema.org/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "wdno": "http://www.wikidata.org/prop/novalue/",
}


def prefixes_under(base: str) -> dict[str, str]:
    """The known prefixes, and those of the IRIs that kgneg makes."""
    folders = ("entity", "property", "negation", "group", "run")
    return NAMESPACES | {folder: f"{base}{folder}/" for folder in folders}


def iri(prefixed_name: str) -> str:
    prefix, _, local = prefixed_name.partition(":")
    return NAMESPACES[prefix] + local


def term(prefixed_name: str) -> str:
    """
    >>> term("neg:rank")
    '<https://w3id.org/kgneg/ns#rank>'
    """
    return f"<{iri(prefixed_name)}>"


def shortened(full: str, prefixes: dict[str, str]) -> str:
    """An IRI as a query can have it.

    >>> shortened(iri("wd:Q42"), NAMESPACES), shortened("urn:a", NAMESPACES)
    ('wd:Q42', '<urn:a>')
    """
    for prefix, namespace in prefixes.items():
        local = full.removeprefix(namespace)
        if local != full and re.fullmatch(r"[-\w.~%]*", local):
            return f"{prefix}:{escaped(local)}"
    return f"<{full}>"


def escaped(local: str) -> str:
    r"""The local part of a prefixed name. Oxigraph takes a second dot only if it is escaped.

    >>> print(escaped("Martin_Luther_King_Jr."))
    Martin_Luther_King_Jr\.
    """
    return re.sub(r"^-|[.~]", r"\\\g<0>", local)
