"""Bytes to text. chardet names the encoding of whatever is not UTF-8."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from kgneg.errors import SourceError, UsageError

_SAMPLE_BYTES = 1 << 16
_SIGNS = "€…‘’“”•–—™\xa0£©®°±·«»½×".encode("cp1252")
_STRAY = "kgneg-stray"


@dataclass(frozen=True)
class Detected:
    encoding: str
    has_stray_bytes: bool = False

    def notes(self, file: str) -> list[str]:
        if self.has_stray_bytes:
            return [f"{file} has a few bytes that are not UTF-8. Read those as Windows-1252."]
        is_usual = self.encoding.lower().startswith("utf-8")
        return [] if is_usual else [f"Read {file} as {self.encoding} (--encoding)."]


def detect(blocks: Iterator[bytes]) -> Detected:
    sample = _sample(blocks)
    # chardet rules UTF-8 out at one stray byte, which would garble all the rest.
    text = sample.decode(errors="ignore")
    stray = len(sample) - len(text.encode())
    if not _is_escaped(sample) and stray <= len(text) - len(text.encode("ascii", "ignore")):
        return Detected("utf-8", has_stray_bytes=stray > 0)

    import chardet

    # Signs say nothing of a language, and chardet would take a € for a Hebrew letter. Without them
    # Western text may be plain ASCII, whose superset is Windows-1252.
    header, *lines = sample.split(b"\n")
    words = [header, *(line for line in lines if not line.translate(None, _SIGNS).isascii())]
    sample = sample if _is_escaped(sample) else b"\n".join(words)
    if encoding := chardet.detect(sample or b" ", prefer_superset=True)["encoding"]:
        return Detected(encoding)
    raise SourceError("it is binary, not text. Give its format with --format.")


def _sample(blocks: Iterator[bytes]) -> bytes:
    """The first line and those that are not ASCII, which plain rows would otherwise drown out."""
    first = next(blocks, b"")
    if _is_escaped(first):
        return first[:_SAMPLE_BYTES]
    sample = first[:1000].partition(b"\n")[0].decode("ascii", "ignore").encode()
    for block in chain([first], blocks):
        if not block.isascii():
            sample += b"".join(b"\n" + line for line in block.splitlines() if not line.isascii())
        if len(sample) > _SAMPLE_BYTES:
            break
    return sample


def _is_escaped(data: bytes) -> bool:
    """UTF-16 and ISO-2022 write other scripts with the bytes of ASCII."""
    return b"\0" in data[:1000] or b"\x1b$" in data


def decode(blocks: Iterable[bytes], encoding: str | Detected) -> Iterator[str]:
    """An encoding that the user named has to fit every byte."""
    name, errors = (
        (encoding, "strict") if isinstance(encoding, str) else (encoding.encoding, _STRAY)
    )
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise UsageError(f"Unknown encoding {name!r}. Try utf-8, or leave it out.") from None
    try:
        pieces = codecs.iterdecode(blocks, name, errors)
        yield next(pieces, "").removeprefix("\ufeff")
        yield from pieces
    except UnicodeError as error:
        raise SourceError(
            f"it is not {name} text. Give another --encoding, or leave that out."
        ) from error


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY, _as_windows_1252)
