"""The one file that says what a store holds. Replacing it commits a write."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from kgneg.errors import StoreError
from kgneg.graph.provenance import Run
from kgneg.version import __version__

FORMAT = 2
"""Format 1 has no salience, verdicts or recipes, and its default graph repeats every triple."""
FILE = "kgneg-store.json"
Recipe: TypeAlias = dict[str, Any]
"""The `sources` and `options` of a load or a run, as JSON, so that it can be repeated."""


@dataclass(frozen=True)
class StoredSource:
    id: str
    """It stays when a changed source is loaded again."""
    name: str
    sha256: str
    kind: str
    portion: str | None
    """The sheet or the filter that was read. Two portions of one file are two sources."""
    path: str | None
    relative_path: str | None
    """From the store, so that the source is still known when both have moved."""
    wikibase: str | None
    recipe: Recipe | None = None


@dataclass(frozen=True)
class StoredRun:
    run: Run
    sources: list[str]
    """The ids of the sources that it read."""
    recipe: Recipe | None = None


@dataclass(frozen=True)
class Manifest:
    base_iri: str
    state: str
    """The folder, under `states`, that holds the data."""
    sources: list[StoredSource] = field(default_factory=list)
    runs: list[StoredRun] = field(default_factory=list)
    """Oldest first."""
    languages: list[str] = field(default_factory=list)
    """For labels, as last given."""
    written_by: str = __version__
    default_graphs: list[str] = field(default_factory=list)
    """The IRIs of the named graphs that a query sees as part of the default graph."""
    verdict_bytes: int = 0
    """How much of the log of verdicts the state has applied."""
    format: int = FORMAT

    def is_outdated(self, stored: StoredRun) -> bool:
        """Whether a source has changed since the run."""
        now = {source.sha256 for source in self.sources if source.id in stored.sources}
        return now != {origin.sha256 for origin in stored.run.origins}

    def to_json(self) -> str:
        runs = [{"sources": r.sources, "recipe": r.recipe} | r.run.to_dict() for r in self.runs]
        sources = list(map(asdict, self.sources))
        whole = vars(self) | {"sources": sources, "runs": runs}
        return json.dumps(whole, indent=1)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            found = json.loads((folder / FILE).read_bytes())
            if (version := found["format"]) > FORMAT:
                raise StoreError(
                    f"{folder} has format {version}, and this kgneg reads up to {FORMAT}. "
                    "Upgrade kgneg."
                )
            found["sources"] = [StoredSource(**each) for each in found["sources"]]
            found["runs"] = [
                StoredRun(Run.from_dict(r), r["sources"], r.get("recipe")) for r in found["runs"]
            ]
            return cls(**found)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(
                f"Cannot read {folder / FILE}: {error}. Restore the store, or load a new one."
            ) from error
