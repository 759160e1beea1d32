"""Passes a large object to workers through a file, which they map into memory.

The workers on one host then share a single copy of its arrays, and read only the pages they use.
"""

import mmap
import pickle
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

_ALIGNMENT = 64


@dataclass(frozen=True)
class Shared:
    path: Path
    spans: tuple[tuple[int, int], ...]
    """Where the pickle and each of its arrays start and stop."""

    @classmethod
    def of(cls, value: object, path: Path) -> "Shared":
        buffers: list[pickle.PickleBuffer] = []
        data, spans = pickle.dumps(value, protocol=5, buffer_callback=buffers.append), []
        with path.open("xb") as file:
            for block in (memoryview(data), *(buffer.raw() for buffer in buffers)):
                file.write(bytes(-file.tell() % _ALIGNMENT))
                spans.append((start := file.tell(), start + file.write(block)))
        return cls(path, tuple(spans))


@lru_cache(maxsize=1)
def opened(shared: Shared) -> Any:
    """A worker's changes to the object stay its own."""
    with shared.path.open("rb") as file:
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    data, *buffers = (mapped[start:stop] for start, stop in shared.spans)
    return pickle.loads(data, buffers=buffers)
