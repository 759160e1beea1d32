"""CSV and TSV, in blocks of rows.

1. Choose the delimiter that best explains the first rows.
2. Find the quotes that count. In valid RFC 4180 that is all of them, and the cells are those that
   Python's `csv` gives. Elsewhere a quote counts only where it opens a cell and its partner closes
   that cell, because `csv` would let one stray quote swallow the rows after it.
3. Cut the text at the delimiters and line ends that lie outside those quotes.

This works on arrays of byte positions. `csv` takes three times as long, and Polars' parser
refuses rows of unequal length and a quote inside a cell.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgneg.errors import SourceError
from kgneg.sources.table.grid import Grid, require_few_columns

DELIMITERS = "\t;|,"  # on equal evidence, the one least likely to be inside a cell wins
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;|, ]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 1 << 18, 100
_LONGEST_CELL, _LONGEST_ROW = 16 << 20, 32 << 20
_QUOTE, _LF, _CR = b'"\n\r'
_STAND_IN = "\x1f"
"""For a delimiter of several bytes."""
Positions = NDArray[np.intp]


def read(texts: Iterable[str], delimiter: str | None = None) -> Iterator[Grid]:
    """`texts` are the pieces of one text, cut anywhere."""
    pieces = (text.replace("\0", "") for text in texts)
    start, rows_before = "", 0
    for piece in pieces:
        start += piece
        blank = start[: len(start) - len(start.lstrip("\r\n"))].removesuffix("\r")
        start, rows_before = start[len(blank) :], rows_before + _count_lines(blank)
        if len(start) > _SAMPLE_CHARACTERS:
            break
    if hint := _EXCEL_HINT.match(start):
        start, delimiter = start[hint.end() :], delimiter or hint[1]
    shapes = {each: _shape(start, each) for each in delimiter or DELIMITERS}
    chosen = max(shapes, key=lambda each: shapes[each][0])

    data = b""
    for piece, following in _with_next(chain([start], pieces)):
        data += _encoded(piece, chosen)
        rows = _Rows.of(data, _encoded(chosen, chosen), following is None, shapes[chosen][1])
        data = data[rows.size :]
        if len(data) > _LONGEST_ROW:
            raise SourceError(
                f"row {rows_before + len(rows.widths) + 1} is over {_LONGEST_ROW >> 20} MiB long. "
                "If this is no table, give its format with --format."
            )
        require_few_columns(rows.widths.max(initial=0))
        cells = rows.cells()
        if not chosen.isascii():
            cells = cells.str.replace_all(_STAND_IN, chosen, literal=True)
        yield replace(Grid.of_cells(cells, rows.widths, rows_before), delimiter=chosen)
        rows_before += len(rows.widths)


def _with_next(pieces: Iterator[str]) -> Iterator[tuple[str, str | None]]:
    piece = next(pieces)
    for following in pieces:
        yield piece, following
        piece = following
    yield piece, None


def _count_lines(blank: str) -> int:
    return len(blank) - blank.count("\r\n")


def _encoded(text: str, delimiter: str) -> bytes:
    return (text if delimiter.isascii() else text.replace(delimiter, _STAND_IN)).encode()


def _shape(start: str, delimiter: str) -> tuple[float, int]:
    """How well a delimiter explains the first rows, and how many cells a full one has."""
    if delimiter not in start:
        return 0, 1
    sample, is_whole = (
        _encoded(start[:_SAMPLE_CHARACTERS], delimiter),
        len(start) <= _SAMPLE_CHARACTERS,
    )
    rows = _Rows.of(sample, _encoded(delimiter, delimiter), is_whole)
    lengths = np.diff(rows.ends[np.cumsum(rows.widths) - 1], prepend=-1)
    widths = rows.widths[(rows.widths > 1) | (lengths > len("\r\n"))][:_SAMPLE_ROWS].tolist()
    split = [width for width in widths if width > 1]
    if not split:
        return 0.1 * (not widths), 1  # with no whole row to go by, it is enough to occur
    usual, regular = Counter(split).most_common(1)[0]
    within_header = sum(width <= split[0] for width in split)
    # Rows may be ragged, but seldom wider than the header. Lists inside cells are neither.
    return (len(split) + max(regular, within_header)) / len(widths), max(usual, split[0])


@dataclass(frozen=True)
class _Rows:
    """The whole rows at the start of some UTF-8."""

    codes: NDArray[np.uint8]
    quotes: Positions
    """Those that count. Every second one closes the one before it."""
    ends: Positions
    """The delimiter or line end after each cell."""
    widths: Positions

    @classmethod
    def of(cls, data: bytes, mark: bytes, is_last: bool, full_width: int = 0) -> "_Rows":
        if is_last:
            data += b"" if data.endswith(b"\n") else b"\n"
        else:  # a last \r may be half of a \r\n
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]
        codes = np.frombuffer(data, np.uint8)
        is_end = (codes == mark[0]) | (codes == _LF)
        if b"\r" in data:
            is_end |= (codes == _CR) & np.append(codes[1:] != _LF, True)
        ends = np.flatnonzero(is_end)
        quotes, is_valid = _quotes(data, mark, is_last)
        rows = cls._outside(codes, mark, ends, quotes)
        if len(quotes) and (strays := rows._stray_quotes(mark, ends, full_width, is_valid)).any():
            return cls._outside(codes, mark, ends, np.delete(quotes, np.flatnonzero(strays)))
        return rows

    @classmethod
    def _outside(
        cls, codes: NDArray[np.uint8], mark: bytes, ends: Positions, quotes: Positions
    ) -> "_Rows":
        if len(quotes):
            ends = ends[np.searchsorted(quotes, ends) & 1 == 0]
        widths = np.diff(np.flatnonzero(codes[ends] != mark[0]), prepend=-1)
        ends = ends[: widths.sum()]
        size = ends[-1] + 1 if len(ends) else 0
        return cls(codes[:size], quotes[quotes < size], ends, widths)

    def _stray_quotes(
        self, mark: bytes, candidates: Positions, full_width: int, is_valid: bool
    ) -> NDArray[np.bool_]:
        """Which quotes pair up by accident, so that whole rows would become one cell."""
        row_ends = self.ends[np.cumsum(self.widths) - 1]
        candidates = candidates[candidates < self.size]
        line_ends = candidates[self.codes[candidates] != mark[0]]
        if len(line_ends) == len(row_ends):
            return np.zeros(0, bool)
        lines, cells = (
            np.diff(np.searchsorted(each, row_ends), prepend=-1) for each in (line_ends, candidates)
        )
        are_rows = cells == lines * full_width
        if is_valid:  # RFC 4180 also wants rows of equal length
            are_rows &= self.widths != full_width
        else:  # some rows may be short, but so are the few lines of an address
            are_nearly = (cells < lines * full_width) & (cells > 0.7 * lines * full_width)
            are_rows |= are_nearly & ((lines > 5) | (mark == b"\t"))
        swallows = are_rows & (lines > 1) & (cells > self.widths + lines - 1)
        return np.asarray(swallows[np.searchsorted(row_ends, self.quotes)])

    @property
    def size(self) -> int:
        return len(self.codes)

    def cells(self) -> pl.Series:
        marked = self.codes.copy()
        marked[self.ends] = 0
        marked[self.quotes] = 0xFF  # which UTF-8 never has
        closing, reopening = self.quotes[1:-1:2], self.quotes[2::2]
        marked[reopening[reopening == closing + 1]] = _QUOTE  # "" stands for one quote
        text = pl.Series([marked.tobytes().replace(b"\xff", b"")]).cast(pl.String)
        return text.str.split("\0").explode().head(len(self.ends))


def _quotes(data: bytes, mark: bytes, is_last: bool) -> tuple[Positions, bool]:
    """The quotes that count, and whether that is all. The last cell may be still open."""
    if b'"' not in data:
        return np.zeros(0, np.intp), True
    codes = np.frombuffer(data, np.uint8)  # it ends with a line end, which is thus codes[-1]
    quotes = np.flatnonzero(codes == _QUOTE)
    may_be_open = not is_last and len(data) - quotes[-1] < _LONGEST_CELL
    outer = codes[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
    if np.isin(outer, [mark[0], _LF, _CR, _QUOTE]).all() and (may_be_open or len(quotes) % 2 == 0):
        return quotes, True

    edge, space = re.escape(mark) + rb"\r\n", b"" if mark == b" " else b" *+"
    still_open = rb"|\Z" if may_be_open else b""
    cell = rb'[%b]%b"(?:[^"]++|"")*+(?:"%b(?=[%b])%b)' % (edge, space, space, edge, still_open)
    spans = np.array([match.span() for match in re.finditer(cell, b"\n" + data)]).ravel() - 1
    return quotes[np.searchsorted(spans, quotes, "right") & 1 == 1], False
