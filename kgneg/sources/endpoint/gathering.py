"""Until sources/reading.py calls `fetching.fetch`."""

from typing import Any

from kgneg.sources.endpoint.fetching import fetch


class Gathering:
    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def gather(self) -> "Gathering":
        self.part, self.selected, self.has_everyone = vars(fetch(*self._arguments)).values()
        return self
