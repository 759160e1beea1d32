"""Text in columns, for a terminal."""

from collections.abc import Container

from kgneg.text.terminal import printable


def aligned(lines: list[list[str]], left: Container[int], widest: int | None = None) -> str:
    """The columns in `left` are set left, the others right. `widest` clips the cells.

    >>> print(aligned([["name", "k"], ["é", "10"], ["日本", "2"]], left=[0]))
    name   k
    é     10
    日本   2
    """
    lines = [[_clipped(printable(cell), widest) for cell in line] for line in lines]
    widths = [
        max(_width(line[at]) for line in lines if len(line) > at) for at in range(len(lines[0]))
    ]

    def padded(cell: str, at: int) -> str:
        space = " " * (widths[at] - _width(cell))
        return cell + space if at in left else space + cell

    return "\n".join("  ".join(map(padded, line, range(len(line)))).rstrip() for line in lines)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "fact"), counted(1200, "entity", "entities")
    ('1 fact', '1,200 entities')
    """
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def _clipped(text: str, widest: int | None) -> str:
    return text if widest is None or len(text) <= widest else text[: widest - 1] + "…"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))
