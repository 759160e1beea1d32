"""What RDF/XML, JSON-LD and OWL files need before Oxigraph parses them."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from kgneg.errors import SourceError
from kgneg.graph.namespaces import NAMESPACES

MAX_JSON_DEPTH = 200
"""Oxigraph's JSON-LD parser recurses, and crashes the process a few thousand levels down."""
_START = 1 << 16
_OWL_SYNTAXES = {
    "OWL/XML": r"(?:<[?!][^<]*)*<(?:\w+:)?Ontology\s(?![^>]*:about\b)",
    "OWL's functional syntax": r"(?:Prefix|Ontology)\s*\(",
    "OWL's Manchester syntax": r"(?:Prefix|Ontology):\s",
}
_SCHEMA_ORG = r"(?i)(https?://)?(www\.)?schema\.org/*(#|docs/jsonldcontext\.json(ld)?)?"
_PREFIXES = ("schema", "rdf", "rdfs", "owl", "xsd", "skos", "dct", "foaf", "prov", "void")
_SCHEMA_ORG_CONTEXT = {
    "@vocab": NAMESPACES["schema"],
    "id": "@id",
    "type": "@type",
    **{prefix: NAMESPACES[prefix] for prefix in _PREFIXES},
    **{link: {"@type": "@id"} for link in ("sameAs", "url")},
}
"""The published context also types other links and dates. As text, they read the same."""


def unless_owl(text: str) -> str:
    """The start of a file, if it is not in one of the syntaxes of OWL that are not RDF."""
    start = re.sub(r"(?ms)<!--.*?(?:-->|\Z)|^#[^\n]*", "", text[:_START]).lstrip()
    for name, pattern in _OWL_SYNTAXES.items():
        if re.match(pattern, start):
            raise SourceError(
                f"it is in {name}, which is not RDF. "
                "Save it as RDF/XML or Turtle, with Protégé or `robot convert`."
            )
    return text


def whole_xml(blocks: Iterator[str]) -> Iterator[str]:
    """Decoded XML without its declaration. Oxigraph would not notice if it were cut off."""
    first, end = re.sub(r"^\s*<\?xml\s[^>]*>", "", next(blocks)), ""
    for block in chain([first], blocks):
        end = (end + block.rstrip()[-_START:])[-_START:]
        yield block
    root = re.search(r"<((?:\w+:)?RDF)\s[^>]*[^/]>", first[:_START])
    if root and f"</{root[1]}" not in end:
        raise SourceError(f"it is cut off before </{root[1]}>. Check that the file is whole.")


def self_contained_json(text: str) -> str:
    """JSON-LD with schema.org's context written out wherever it is referred to."""
    brackets = pl.Series([text]).str.replace_all(r'"(?:[^"\\]|\\.)*"|[^"\[\]{}]+', "").item()
    opens = np.isin(np.frombuffer(brackets.encode(), np.uint8), list(b"[{"))
    if np.cumsum(np.where(opens, 1, -1)).max(initial=0) > MAX_JSON_DEPTH:
        raise SourceError(f"it nests over {MAX_JSON_DEPTH} levels deep. Flatten it.")
    pieces, done = [], 0
    for key in re.finditer(r'"@context"\s*:\s*', text):
        if key.start() >= done:
            try:
                context, end = json.JSONDecoder().raw_decode(text, key.end())
            except ValueError:
                break  # Oxigraph will say where the JSON is broken
            line_ends = "\n" * text.count("\n", key.end(), end)  # keeps the lines' numbers
            pieces += [text[done : key.end()], json.dumps(_written_out(context)), line_ends]
            done = end
    return "".join([*pieces, text[done:]])


def _written_out(context: Any) -> Any:
    if isinstance(context, list):
        return list(map(_written_out, context))
    if isinstance(context, dict):
        imported = _written_out(str(context["@import"])) if "@import" in context else {}
        return imported | {
            name: meaning | {"@context": _written_out(meaning["@context"])}
            if isinstance(meaning, dict) and "@context" in meaning
            else meaning
            for name, meaning in context.items()
            if name != "@import"
        }
    if not isinstance(context, str):
        return context
    if re.fullmatch(_SCHEMA_ORG, context.strip()):
        return _SCHEMA_ORG_CONTEXT
    raise SourceError(
        f"its context is at {context[:120]!r}, and kgneg fetches none. "
        "Paste that context into the file."
    )
