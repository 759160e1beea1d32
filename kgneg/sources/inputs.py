"""One input: its name, its unpacked bytes or text, and its checksum."""

import bz2
import errno
import hashlib
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, igzip_lib

from kgneg import progress, resources
from kgneg.errors import SourceError, UsageError, unknown
from kgneg.graph.provenance import Origin
from kgneg.options import File
from kgneg.sources import decoding

TEXT_TABLES = ("tsv", "csv")
WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")
RDF_SYNTAXES = ("ttl", "nt", "nq", "trig", "n3", "jsonld", "rdf")
FORMATS = (
    *TEXT_TABLES, *WORKBOOKS, "parquet", "sqlite", "json", "records", "srx", *RDF_SYNTAXES,
    "triples", "wikibase", "atomic", "zip",
)  # fmt: skip
_OTHER_NAMES = {
    "tab": "tsv", "txt": "csv", "psv": "csv", "table": "csv", "kgtk": "tsv", "pq": "parquet",
    "db": "sqlite", "sqlite3": "sqlite", "jsonl": "json", "ndjson": "json", "srj": "json",
    "geojson": "json", "wikidata": "wikibase", "json-ld": "jsonld",
    "turtle": "ttl", "ntriples": "nt", "n-triples": "nt", "nquads": "nq", "n-quads": "nq",
    "xml": "rdf", "owl": "rdf", "rdfxml": "rdf", "owx": "rdf", "ofn": "rdf", "omn": "rdf",
}  # fmt: skip
_COMPRESSIONS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    ".gz": (b"\x1f\x8b", igzip.open),
    ".bz2": (b"BZh[1-9](?:1AY|\x17rE)", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
}
"""A pattern for the first bytes of each, and its decompressor."""
_DAMAGE = (
    EOFError, cast("type[Exception]", igzip_lib.IsalError), lzma.LZMAError, zlib.error,
    zipfile.BadZipFile,
)  # fmt: skip
_ABOUT_THE_DATA = re.compile(
    r"[.~]|readme|licen|citation|changel|codebook|data.?dictionary|metadata_|notes?\.txt|"
    r"(?:datapackage|manifest|.*metadata)\.(?:json|xml|txt)"
)
_BUFFER = 2 << 20
MAX_BYTES = 2 << 30
"""The most that a file may hold, after decompression, if it has to be read whole."""
_MAX_PACKING, _ALWAYS_UNPACKED = 200, 64 << 20


@dataclass(frozen=True)
class Input:
    path: Path | None
    """None is standard input, unless there is `data`."""
    data: bytes | None = field(default=None, repr=False)
    member: str | None = None
    """Which file of a zip it is. A zip with only one stands for that file."""

    @classmethod
    def at(cls, location: File) -> "Input":
        if location == "-":
            return cls(None)
        if isinstance(location, str) and location.startswith("sample:"):
            return cls(resources.sample(location.removeprefix("sample:")))
        path = Path(location)
        if not path.exists():
            hint = f"sample:{path.stem}" if path.stem in resources.samples() else None
            remedy = f"For the bundled sample, write {hint}." if hint else "Check the path."
            raise UsageError(f"There is no file {str(location)!r}. {remedy}")
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Name the files in it to read.")
        return cls(path)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "stdin" if self.data is None else "rdflib graph"

    @property
    def is_plain(self) -> bool:
        """Whether it is a file on disk that needs no unpacking."""
        return bool(self.path and self.path.is_file() and not _is_packed(self.name))

    @cached_property
    def members(self) -> list[str]:
        """The data files in a zip."""
        with self.explained(), self._raw() as raw:
            names = sorted(name for name in open_zip(raw).namelist() if _is_data(name))
            if not names:
                raise SourceError("it holds no table or graph, judging by its files' extensions.")
        return names

    def within(self, member: str) -> "Input":
        """One file of this zip."""
        found = replace(self, member=member)
        vars(found)["_piped"] = self._piped
        return found

    @property
    def _member(self) -> str | None:
        is_alone = self.name.lower().endswith(".zip") and len(self.members) == 1
        return self.members[0] if is_alone else self.member

    def format(self, chosen: str | None) -> str:
        """A name from FORMATS. Without a known extension, an input is taken as a text table."""
        if chosen and not _format_named(chosen):
            raise unknown("format", chosen, FORMATS)
        return _format_named(chosen or self.extension) or "csv"

    @property
    def extension(self) -> str:
        """That of the unpacked file."""
        return _unpacked_name(self._member or self.name).suffix[1:].lower()

    @cached_property
    def _piped(self) -> bytes | None:
        """A pipe can be read only once."""
        if self.path and self.path.is_file():
            return None
        if self.data is not None:
            return self.data
        return self.path.read_bytes() if self.path else sys.stdin.buffer.read()

    def _raw(self) -> io.BufferedReader | io.BytesIO:
        return (
            self.path.open("rb")
            if self.path and self._piped is None
            else io.BytesIO(self._piped or b"")
        )

    def origin(self) -> Origin:
        with self.explained(), self._raw() as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        return self._origin(checksum)

    def _origin(self, checksum: str) -> Origin:
        return Origin(self.name, _unpacked_name(self.name).stem, checksum, self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._raw() as raw:
            yield self._unpacked(raw)

    def _unpacked(self, raw: io.BufferedReader | io.BytesIO) -> IO[bytes]:
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        if not self._member:
            return _decompressed(io.BufferedReader(raw) if self._piped is not None else raw, size)
        try:
            archive = open_zip(raw)
            member = archive.open(self._member)
        except RuntimeError as error:
            raise SourceError(
                "it has a password, or an unusual compression. Unpack it first."
            ) from error
        except ValueError as error:
            raise zipfile.BadZipFile from error
        return _decompressed(io.BufferedReader(_Bounded(member, size)), size)

    @contextmanager
    def streamed(self, label: str) -> Iterator[tuple[IO[bytes], Callable[[], Origin]]]:
        """For a dump, which is read only once: its checksum is taken on the way."""
        if self._member:  # a zip cannot be read in one pass
            with self.open() as member, progress.step(label):
                yield member, self.origin
            return
        raw: AbstractContextManager[IO[bytes]]
        if "_piped" in vars(self) or self.data is not None:
            raw = self._raw()
        else:
            raw = self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer)
        size = self.path.stat().st_size if self.path else None
        with (
            raw as file,
            progress.step(label, "bytes", size or None) as advance,
            _Digesting(file, advance) as digesting,
        ):
            stream = _decompressed(io.BufferedReader(digesting, _BUFFER), size or sys.maxsize)
            yield stream, lambda: self._origin(digesting.checksum())

    def start(self, size: int) -> tuple[bytes, float]:
        """The first bytes, and about how many times as many there are in all."""
        with self._raw() as raw:
            file = self._unpacked(raw)
            # Decompressors read ahead, which matters less over a longer stretch.
            data = file.read(size if self.is_plain else size * 64)
            return data[:size], len(data) / size / raw.tell() * raw.seek(0, io.SEEK_END)

    def read(self) -> bytes:
        data = io.BytesIO()
        with self.open() as file:
            while block := file.read(_BUFFER):
                data.write(block)
                _require_small(data.tell())
        return data.getvalue()

    @cached_property
    def _detected(self) -> decoding.Detected:
        with self.open() as file:
            return decoding.detect(iter(lambda: file.read(_BUFFER) + file.readline(_BUFFER), b""))

    def encoding_notes(self, encoding: str | None) -> list[str]:
        return [] if encoding else self._detected.notes(self._member or self.name)

    def texts(self, encoding: str | None) -> Iterator[str]:
        """The text in pieces, with its own line ends and no byte order mark."""
        with self.open() as file:
            blocks = iter(partial(file.read, _BUFFER), b"")
            yield from decoding.decode(blocks, encoding or self._detected)

    def text(self, encoding: str | None) -> str:
        pieces, size = [], 0
        for piece in self.texts(encoding):
            pieces.append(piece)
            _require_small(size := size + len(piece))
        return "".join(pieces)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Names this input in every failure to read it."""
        start = f"Cannot read {f'{self.member} in ' if self.member else ''}{self.name}:"
        try:
            yield
        except SourceError as error:
            if str(error).startswith(start):
                raise
            raise SourceError(f"{start} {error}") from error
        except (OSError, *_DAMAGE) as error:
            is_access = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
            cause = getattr(error, "strerror", "") if is_access else "it is cut off or damaged"
            raise SourceError(
                f"{start} {cause}. Check that the file is whole and readable."
            ) from error


def open_zip(raw: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(raw)
    except (ValueError, NotImplementedError) as error:  # a damaged name or version
        raise zipfile.BadZipFile from error


def _format_named(name: str) -> str | None:
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    return name if name in FORMATS else None


def _is_packed(name: str) -> bool:
    return Path(name).suffix.lower() in (*_COMPRESSIONS, ".zip")


def _unpacked_name(name: str) -> Path:
    path = Path(name)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


def _is_data(member: str) -> bool:
    name = _unpacked_name(member)
    is_aside = _ABOUT_THE_DATA.match(name.name.lower())
    return _format_named(name.suffix[1:]) not in (None, "zip") and not is_aside


def _decompressed(stream: Any, packed_size: int) -> IO[bytes]:
    """Goes by the first bytes, since a browser may unpack a download and keep its name."""
    for magic, decompress in _COMPRESSIONS.values():
        if re.match(magic, stream.peek(8)):
            return io.BufferedReader(_Bounded(decompress(stream), packed_size), 1 << 16)
    return cast("IO[bytes]", stream)


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise SourceError(
            f"it holds over {MAX_BYTES >> 30} GiB, the most for its format. Split it, or use CSV."
        )


def require_plausible_packing(unpacked_size: int, packed_size: int) -> None:
    """Refuses a decompression bomb."""
    if unpacked_size > max(_ALWAYS_UNPACKED, _MAX_PACKING * packed_size):
        raise SourceError(
            f"it unpacks to over {_MAX_PACKING} times its size, as only a file of endless "
            "repeats does. If it is what you meant, unpack it first."
        )


class _Bounded(io.RawIOBase):
    """Stops a decompressor that gives implausibly much."""

    def __init__(self, file: IO[bytes], packed_size: int) -> None:
        self._file, self._packed_size, self._size = file, packed_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = cast("io.BufferedIOBase", self._file).readinto(buffer)
        self._size += count
        require_plausible_packing(self._size, self._packed_size)
        return count


class _Digesting(io.RawIOBase):
    """Hashes what is read, on another core."""

    def __init__(self, file: IO[bytes], advance: progress.Advance) -> None:
        self._file, self._advance, self._digest = file, advance, hashlib.sha256()
        self._hasher = ThreadPoolExecutor(1)
        self._hashing = self._hasher.submit(self._digest.update, b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._file.read(len(buffer))
        self._hashing.result()
        self._hashing = self._hasher.submit(self._digest.update, block)
        self._advance(len(block))
        buffer[: len(block)] = block
        return len(block)

    def checksum(self) -> str:
        self.readall()
        self._hasher.shutdown()
        return self._digest.hexdigest()
