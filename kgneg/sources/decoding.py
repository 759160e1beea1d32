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
    """Judges by the lines that are not ASCII, however late in the file they come."""
    first = next(blocks, b"")
    if b"\0" in first[:1000] or b"\x1b$" in first:  # UTF-16, ISO-2022 or binary
        return _guess(first[:_SAMPLE_BYTES])
    sample = b""
    for block in chain([first], blocks):
        if not block.isascii():
            sample += b"\n".join(line for line in block.splitlines() if not line.isascii())
        if len(sample) > _SAMPLE_BYTES:
            break
    # chardet rules UTF-8 out at the first stray byte, which would garble all the rest.
    text, length = codecs.utf_8_decode(sample + b"\n" * (len(sample) <= _SAMPLE_BYTES), "ignore")
    valid = len(text) - len(text.encode("ascii", "ignore"))
    stray = length - len(text.encode())
    if valid >= stray:
        return Detected("utf-8", stray > 0)
    # Signs say nothing of a language: chardet takes a € for a Hebrew letter under DOS.
    words = [line for line in sample.splitlines() if not line.translate(None, _SIGNS).isascii()]
    return _guess(b"\n".join(words)) if words else Detected("Windows-1252")


def _guess(sample: bytes) -> Detected:
    import chardet

    ranked = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True)
    if not (best := ranked[0]["encoding"]):
        raise SourceError("it is binary, not text. Give its format with --format.")
    tied = {
        each["encoding"] for each in ranked if each["confidence"] > 0.95 * ranked[0]["confidence"]
    }
    if tied.isdisjoint(("Windows-1252", "ISO-8859-1")):  # by far the commonest, so it wins a tie
        return Detected(best)
    return Detected("utf-8" if sample.isascii() else "Windows-1252")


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
