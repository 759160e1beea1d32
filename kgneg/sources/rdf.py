"""RDF files and rdflib graphs, as frames of N-Triples terms.

1. Decode the file a block at a time.
2. Let Oxigraph rewrite it with one triple a line, unless it has that form already.
3. Split the lines into terms, which is several times faster than parsing them.
4. Pass the few terms that look unusual through Oxigraph, and repair those that it refuses.
"""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import IO, TYPE_CHECKING, cast
from urllib.parse import quote

import polars as pl
import pyoxigraph as ox

from kgneg import memory, progress
from kgneg.errors import SourceError
from kgneg.graph import wikibase
from kgneg.graph.iris import is_iri
from kgneg.graph.memory import TRIPLE
from kgneg.sources import rdf_documents
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.text.layout import counted
from kgneg.text.terminal import printable

if TYPE_CHECKING:
    import rdflib

_BLOCK, _LONGEST_LINE, _TRIPLES_AT_ONCE = 4 << 20, 64 << 20, 30_000
_QUAD, _N_TRIPLES = (*TRIPLE, "graph"), ox.RdfFormat.N_TRIPLES

# What passes for a term, valid or not.
_IRI = r"<[^<>]*>"
_NODE = rf"{_IRI}|_:[^\s<]*[^\s<.]"
_LITERAL = rf'"(?:[^"\\]|\\.)*"(?:@[^\s.<]*|\^\^{_IRI})?'
_LINE = rf"^({_NODE})\s*({_IRI})\s*(<<.*>>|{_NODE}|{_LITERAL})\s*({_NODE})?\s*\.\s*(?:#.*)?$"
_SPACED_LINE = rf"^(?:<[^ <>]*>|_:[^ <]+) <[^ <>]*> (?:{_NODE}|{_LITERAL}) \.$"

# What is surely valid, and written as Oxigraph would write it.
_CHARACTER = r"(?:[-A-Za-z0-9._~!$&'()*+,;=:@/?\u00a0-\ud7ff]|%[0-9A-Fa-f]{2})"
_AFTER_SCHEME = rf"//[-A-Za-z0-9._]*(?::[0-9]+)?(?:/{_CHARACTER}*)?|[A-Za-z0-9]{_CHARACTER}*"
_USUAL_IRI = rf"<[a-z]+:(?:{_AFTER_SCHEME})(?:#{_CHARACTER}*)?>"
_USUAL_TEXT = r'"(?:[^"\\\x00-\x1f\x7f]|\\["\\nrt])*"'
_USUAL_TAG = r"@[a-z]{2,3}(?:-[a-z]{2})?"
_USUAL = rf"^(?:{_USUAL_IRI}|_:[A-Za-z0-9]+|{_USUAL_TEXT}(?:{_USUAL_TAG}|\^\^{_USUAL_IRI})?)$"


def read(file: Input, extension: str, base_iri: str, encoding: str | None = None) -> ParsedSource:
    """The `rows` have every triple, with literals as written. `quads` repeat those of graphs.

    `prefixes` has the `iri` of each `prefix` that the file declares.
    """
    origin, parts, invalid, prefixes = file.origin(), [], [], dict[str, str]()
    label = f"Reading {printable(file.name)}"
    with file.explained(), file.open() as stream, progress.step(label, "triples") as advance:
        for rows, declared in _parsed(stream, extension, base_iri, encoding, "strict"):
            prefixes |= declared
            rows, repaired = _validated(rows, base_iri)
            parts.append(in_document(rows, f"f{origin.sha256[:8]}"))
            invalid += repaired
            advance(rows.height)
        rows = pl.concat(parts)
        if extension == "jsonld" and not rows["entity"].str.starts_with("<").any():
            raise SourceError("it describes nothing that has an @id. Give each entity one.")
    frames = {"rows": rows.select(TRIPLE)}
    if rows["graph"].count():
        frames["quads"] = rows.drop_nulls()
    if prefixes := {name: iri for name, iri in prefixes.items() if _is_usable(name, iri)}:
        frames["prefixes"] = pl.DataFrame(
            {"prefix": list(prefixes), "iri": list(prefixes.values())}
        )
    notes = [
        f"{file.name} has {counted(len(invalid), 'triple')} with an invalid IRI or language tag, "
        f"such as {first[:120]!r}. Each was read with the IRI escaped or the tag left out."
        for first in invalid[:1]
    ]
    return ParsedSource(origin, "rdf", frames, notes=notes)


def _is_usable(prefix: str, iri: str) -> bool:
    """Lenient parsing lets through declarations that would make every query fail."""
    return bool(re.fullmatch(r"(?:[A-Za-z][-\w]*)?", prefix)) and is_iri(f"<{iri}>")


def of_graph(graph: "rdflib.Graph") -> Input:
    try:
        data = graph.serialize(format="nquads" if graph.context_aware else "nt", encoding="utf-8")
    except Exception as error:  # rdflib raises a bare Exception for an invalid IRI
        raise SourceError(f"Cannot read the rdflib graph: {error}") from error
    return Input(None, b"\n".join(sorted(data.splitlines())))


def in_document(rows: pl.DataFrame, document: str) -> pl.DataFrame:
    """Marks the blank nodes as this document's, since another's are other nodes."""
    ends = [name for name in _QUAD if name in rows and rows[name].str.starts_with("_:").any()]
    return rows.with_columns(pl.col(ends).str.replace("^_:(unknown)?", f"_:${{1}}{document}"))


def in_frames(
    stream: IO[bytes],
    extension: str,
    base_iri: str,
    encoding: str | None = None,
    errors: str = "strict",
) -> Iterator[pl.DataFrame]:
    """At least one frame of `entity`, `property`, `value` and `graph`. Terms are not validated."""
    return (rows for rows, _ in _parsed(stream, extension, base_iri, encoding, errors))


def _parsed(
    stream: IO[bytes], extension: str, base_iri: str, encoding: str | None, errors: str
) -> Iterator[tuple[pl.DataFrame, dict[str, str]]]:
    """Each frame, with the prefixes declared so far."""
    syntax = ox.RdfFormat.from_extension(extension)
    assert syntax is not None
    blocks = _decoded(stream, encoding, errors)
    blocks = chain([rdf_documents.unless_owl(next(blocks, ""))], blocks)
    if syntax == ox.RdfFormat.RDF_XML:
        blocks = rdf_documents.whole_xml(blocks)
    elif syntax == ox.RdfFormat.JSON_LD:
        blocks = iter([rdf_documents.self_contained_json("".join(blocks))])
    has_lines = syntax in (_N_TRIPLES, ox.RdfFormat.N_QUADS)
    parts = (
        zip(blocks, repeat(dict[str, str]())) if has_lines else _as_lines(blocks, syntax, base_iri)
    )
    for lines, prefixes in parts:
        rows = _split(lines)
        if syntax == ox.RdfFormat.JSON_LD:  # a key that the context does not map says nothing
            rows = rows.filter(pl.col("property").str.contains("^<[^@].*:"))
        yield rows, prefixes


def _decoded(stream: IO[bytes], encoding: str | None, errors: str) -> Iterator[str]:
    """Blocks of whole lines, in the encoding that is given, marked or declared."""
    buffered = io.BufferedReader(cast("io.RawIOBase", stream))
    start = buffered.peek(200)[:200]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = encoding or "utf-16"
    elif declared := re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([-\w.]+)""", start):
        encoding = encoding or declared[1].decode()
    try:
        text = io.TextIOWrapper(buffered, encoding or "utf-8", errors, newline="\n")
    except LookupError:
        raise SourceError(f"its encoding {encoding} is unknown. Save it as UTF-8.") from None
    try:
        while block := text.read(_BLOCK):
            memory.watch()
            yield block.removeprefix("\ufeff") + text.readline(_LONGEST_LINE)
    except UnicodeError as error:
        raise SourceError(
            f"it is not {encoding or 'UTF-8'} text. Give its encoding with --encoding."
        ) from error
    finally:
        if not stream.closed:
            text.detach().detach()  # or they would close the caller's stream


def _as_lines(
    blocks: Iterator[str], syntax: ox.RdfFormat, base_iri: str
) -> Iterator[tuple[str, dict[str, str]]]:
    # Strict parsing stops at an invalid IRI, or in JSON-LD drops its triples in silence.
    quads = ox.parse(cast("IO[bytes]", _Reader(blocks)), syntax, base_iri=base_iri, lenient=True)
    try:
        while lines := ox.serialize(islice(quads, _TRIPLES_AT_ONCE), format=ox.RdfFormat.N_QUADS):
            yield lines.decode(), quads.prefixes
    except (SyntaxError, ValueError) as error:
        cause = " ".join(getattr(error, "msg", str(error)).split())[:300].rstrip(".")
        cause = cause.replace("Parser error at", "At")
        raise SourceError(
            f"it is not valid {syntax.name}, or is cut off. {cause}. "
            "Fix that, or check its extension."
        ) from error
    except MemoryError as error:
        if type(error) is not MemoryError:  # from memory.watch
            raise
        raise SourceError("it has a term of over 16 MB. Look for an unclosed quote.") from error
    yield "", quads.prefixes


class _Reader:
    """Blocks of text, as a file of UTF-8."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()

    def read(self, size: int) -> bytes:
        while not (data := self._block.read(size)):
            if (block := next(self._blocks, None)) is None:
                break
            self._block = io.BytesIO(block.encode())
        return data


def _split(text: str) -> pl.DataFrame:
    line = pl.col("line")
    lines = pl.Series("line", [text]).str.extract_all(r"[^ \t\r\n][^\r\n]*").explode().drop_nulls()
    is_spaced = lines.str.contains(_SPACED_LINE)
    spaced = lines.filter(is_spaced).str.strip_suffix(" .").str.splitn(" ", 3)
    others = lines.to_frame().filter(~is_spaced, ~line.str.starts_with("#"))["line"]
    parsed = others.str.extract_groups(_LINE).struct.rename_fields(_QUAD).struct.unnest()
    for broken in others.filter(parsed["entity"].is_null()).head(1):
        raise SourceError(
            f"the line {broken[:120]!r} is not a triple. If the file is cut off, download it again."
        )
    return pl.concat([spaced.struct.rename_fields(TRIPLE).struct.unnest(), parsed], how="diagonal")


def _validated(rows: pl.DataFrame, base_iri: str) -> tuple[pl.DataFrame, list[str]]:
    """The rows with each term valid and in one spelling, and an invalid term of each bad row."""
    terms = pl.concat(column.unique() for column in rows)
    is_unusual = ~terms.str.contains(_USUAL) | terms.str.ends_with("XMLSchema#string>")
    if not (unusual := terms.filter(is_unusual).to_list()):
        return rows, []
    valid = dict(zip(unusual, _canonical(unusual), strict=True))
    repairs = {term: _repaired(term, base_iri) for term in unusual if not valid[term]}
    bad_term = pl.coalesce(pl.when(pl.all().is_in(list(repairs))).then(pl.all()))
    invalid = rows.select(bad_term).to_series().drop_nulls().to_list()

    # An invalid IRI may have been meant for any value, so none is negated in that cell.
    unknown = rows.filter(pl.col("value").is_in([term for term in repairs if term[0] == "<"]))
    unknown = unknown.with_columns(value=wikibase.UNKNOWN + pl.col("value").str.encode("hex"))
    return pl.concat([rows, unknown]).select(pl.all().replace(valid | repairs)), invalid


def _canonical(terms: list[str]) -> list[str | None]:
    """Each term as Oxigraph writes it, or None if it is invalid."""
    start, end = "<a:> <a:> ", " .\n"
    triples = ox.parse("".join(start + term + end for term in terms), _N_TRIPLES)
    try:
        lines = (ox.serialize(triples, format=_N_TRIPLES) or b"").decode().split(end)
    except SyntaxError:
        half = len(terms) // 2
        return _canonical(terms[:half]) + _canonical(terms[half:]) if half else [None]
    return [line.removeprefix(start) for line in lines[:-1]]


def _repaired(term: str, base_iri: str) -> str:
    """
    >>> _repaired("<http://x/a b|100% >", "b:"), _repaired('"a"@en_US', "b:")
    ('<http://x/a%20b%7C100%25>', '"a"')
    """
    if term[0] == "<":
        iri = re.sub(r"^.*/ +(?=[a-z]+:)", "", term[1:-1]).strip()  # a space made it relative
        illegal = r'[\x00-\x20\x7f-\x9f"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})|#(?=.*#)'
        escaped = re.sub(illegal, lambda found: quote(found[0]), iri)
        attempts = [f"<{escaped}>", f"<{base_iri}{quote(iri)}>"]
    else:
        attempts = [term[: term.rfind('"') + 1]]
    for valid in filter(None, _canonical(attempts)):
        return valid
    raise SourceError(
        f"{printable(term[:120])} is not a valid term. Check its quotes and backslashes."
    )
