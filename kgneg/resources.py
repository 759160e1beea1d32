"""The queries, ontologies and samples that ship with kgneg."""

from pathlib import Path
from typing import Literal

from kgneg.errors import unknown


def folder(name: Literal["queries", "ontologies", "data"]) -> Path:
    """A wheel holds these folders inside the package; a checkout holds them beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def samples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder("data").iterdir()) if path.suffix != ".md"}


def sample(name: str) -> Path:
    """The path of a bundled sample.

    >>> sample("physicists").name
    'physicists.tsv'
    """
    if name not in samples():
        raise unknown("sample", name, list(samples()))
    return samples()[name]
