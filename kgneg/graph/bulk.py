"""The fastest ways of getting N-Quads that kgneg wrote into Oxigraph.

A blank node is the same one in every call. Loading would rename it, so such lines are parsed first.
"""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, cast

import polars as pl
import pyoxigraph as ox

_N_QUADS = ox.RdfFormat.N_QUADS


def insert(store: ox.Store, lines: bytes) -> None:
    if _has_blank_nodes(lines):
        store.bulk_extend(ox.parse(lines, _N_QUADS, lenient=True))
    else:
        store.load(lines, _N_QUADS, lenient=True)


def insert_on_disk(store: ox.Store, blocks: Iterable[bytes]) -> None:
    """In one load: after each of several, RocksDB would merge all that was written so far."""
    with_blank_nodes = []

    def plain() -> Iterator[bytes]:
        for lines in blocks:
            if _has_blank_nodes(lines):
                with_blank_nodes.append(lines)
            else:
                yield lines

    store.bulk_load(cast("IO[bytes]", _Concatenated(plain())), _N_QUADS, lenient=True)
    store.bulk_extend(
        chain.from_iterable(ox.parse(b, _N_QUADS, lenient=True) for b in with_blank_nodes)
    )


def _has_blank_nodes(lines: bytes) -> bool:
    """Polars searches twice as fast as Python does, and lets other threads run."""
    return bool(pl.Series([lines]).bin.contains(b"_:").item())


class _Concatenated:
    """Blocks of bytes, as a file to read."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._current = filter(None, blocks), io.BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self._current.read(size)):
            self._current = io.BytesIO(next(self._blocks, b""))
            data = self._current.read(size)
        return data
