"""Until sources/reading.py imports `Selection`."""

from kgneg.sources.wikibase.selection import Selection

Wanted = Selection
