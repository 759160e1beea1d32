"""A page of the site before it is rendered, and the part of a long list that it shows."""

from dataclasses import dataclass
from typing import Any

PAGE_SIZE = 100
NAMES_A_PAGE = 500
"""For lists of names alone, which run on like text."""


@dataclass(frozen=True)
class Paging:
    asked: int
    """The number of a page, from 1. Any past the end means the last."""
    total: int
    size: int = PAGE_SIZE
    is_exported: bool = True
    """False if a static site has only the first page, since all would grow with entities²."""

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)

    @property
    def number(self) -> int:
        return min(self.asked, self.last)

    @property
    def part(self) -> slice:
        return slice((self.number - 1) * self.size, min(self.number * self.size, self.total))


@dataclass(frozen=True)
class Page:
    template: str
    shown: dict[str, Any]
    status: int = 200

    @property
    def exported_pages(self) -> int:
        """How many pages its lists take in a static site."""
        lists = (each for each in self.shown.values() if isinstance(each, Paging))
        return max((each.last for each in lists if each.is_exported), default=1)


def error_page(status: int, message: str) -> Page:
    return Page("problem", {"message": message, "status": status}, status)
