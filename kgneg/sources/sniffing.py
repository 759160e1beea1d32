"""Tells a file's format from its first bytes, where its extension could mean several things."""

import re

from kgneg.errors import SourceError
from kgneg.sources import atomic

_MAGIC = {
    rb"SQLite format 3\0": "sqlite",
    rb"PAR1[\0-\x1f]": "parquet",
    rb"\xd0\xcf\x11\xe0": "xls",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis": "ods",
    rb"PK\x03\x04.*(?:\[Content_Types\]\.xml|xl/work)": "xlsx",
    rb"PK\x03\x04": "zip",
}
_TEXTS = {
    rb'\[\s*(?:\{\s*["}]|\[\s*")|\{\s*"[^"\n]*"\s*:': "json",
    rb"<.{0,2000}<?(?:\w+:)?sparql\s[^>]*sparql-results#": "srx",
    rb"<\?xml|<!--|<!DOCTYPE rdf|<rdf:RDF\s": "rdf",
    rb"\?\w+(?:\t\?\w+)+\r?\n[^\n]*(?:<\w+:[^\s>]*>|\")": "sparql-tsv",
    rb"(?:#[^\n]*\n\s*)*+(?:@prefix|@base|(?i:prefix +[\w.-]*: *<))": "ttl",
    rb"(?:(?:<\w+:\S*>|_:\S+) +<\w+:\S*> +[^\n]+\.\s*?(?:\n|\Z)){2}": "nt",
    rb"(?:(?:[^\t\n]+\t){3}\.\s*?(?:\n|\Z)){2}": "triples",
}


def sniff(start: bytes) -> str | None:
    """The format, if the content leaves no doubt of it. `json` stands for any JSON."""
    text = _as_ascii(start)
    if re.match(rb"<(?:!doctype )?html[\s>]", text, re.IGNORECASE):
        raise SourceError("it is a web page. Download the raw file, or save the table as CSV.")
    for patterns, data in ((_MAGIC, start), (_TEXTS, text)):
        for pattern, form in patterns.items():
            if re.match(pattern, data, re.DOTALL):
                return form
    return None


def kind_of_json(start: bytes) -> str:
    """`atomic`, `jsonld`, `wikibase`, or `records`."""
    from kgneg.sources.wikibase import json_layout

    text = _as_ascii(start)
    if atomic.is_atomic(text):
        return "atomic"
    if re.search(rb'"@(?:context|id|graph)"\s*:', text):
        return kind_of_json_ld(start)
    return "wikibase" if json_layout.is_wikibase(text) else "records"


def kind_of_json_ld(start: bytes) -> str:
    """Most schema.org markup gives nothing an IRI. It is then records, known by their names."""
    text = _as_ascii(start)
    is_markup = re.search(rb'"@context"\s*:\s*"[^"]*schema\.org', text) and b'"name"' in text
    return "records" if is_markup and not re.search(rb'"@?id"', text) else "jsonld"


def kind_of_rdf(start: bytes) -> str:
    """For `.owl`, `.rdf` and `.xml`, under which editors save any syntax."""
    text = _as_ascii(start)
    return "rdf" if re.match(rb"<(?!\w+:[^\s>]*>\s*(?:<\w+:[^\s>]*>|a\s))|\Z", text) else "ttl"


def _as_ascii(start: bytes) -> bytes:
    """Without byte order marks, the zero bytes of UTF-16, and leading space."""
    return start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
