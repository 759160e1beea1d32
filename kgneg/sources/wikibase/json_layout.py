"""Where the entities are in a JSON file: one on each line, or all in one document."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

import msgspec

from kgneg.errors import SourceError
from kgneg.sources.inputs import MAX_BYTES

_ENTITY_LINE = re.compile(rb"\s*\{.*\}\s*,?\s*")


def is_wikibase(head: bytes) -> bool:
    """Other JSON may have `labels` or `claims` too, but not beside a Wikibase's ids."""
    has_id = re.search(rb'"id"\s*:\s*"[QPLM][0-9]+"|"[QPLM][0-9]+"\s*:', head)
    signs = rb'"(?:entities|labels|claims)"\s*:\s*(?:\{|\[\s*\])'
    has_claims = re.search(rb'"(?:claims|statements)"\s*:\s*\{\s*"(?:wdt:)?P[0-9]+"', head)
    return bool(has_claims or (has_id and re.search(signs, head)))


def _start(lines: Iterator[bytes]) -> list[bytes]:
    """The lines up to the first that is not empty or a bracket."""
    start = [next(lines, b"").removeprefix(codecs.BOM_UTF8)]
    while start[-1].strip() in (b"", b"[") and (line := next(lines, None)):
        start.append(line)
    return start


def documents(stream: IO[bytes]) -> Iterator[tuple[int, bytes | msgspec.Raw]]:
    """Each JSON object, with its line's number or with 0."""
    lines = iter(partial(stream.readline, MAX_BYTES), b"")
    start = _start(lines)
    if not _ENTITY_LINE.fullmatch(start[-1]):
        yield from ((0, each) for each in _whole(b"".join(start) + stream.read(MAX_BYTES)))
        return

    is_open = False
    for number, line in enumerate(chain(start, lines), 1):
        text = line.strip(b" \t\r\n,")
        if len(text) == 1 and text in b"[]":
            is_open = text == b"["
        elif text.endswith(b"}]"):
            is_open = False
            yield number, text[:-1]
        elif text:
            yield number, text
    if is_open:
        raise SourceError("it is cut off: its list has no closing ]. Download it again.")


def _whole(text: bytes) -> list[bytes] | list[msgspec.Raw]:
    if not text.lstrip().startswith(b"["):
        return [text]
    try:
        return msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise SourceError(
            f"it is not JSON ({error}). If it is cut off, download it again."
        ) from error
