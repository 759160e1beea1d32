"""The queries, ontologies and samples that ship with kgneg."""

import hashlib
from pathlib import Path
from typing import Literal

from kgneg.errors import unknown


def folder(name: Literal["queries", "ontologies", "data"]) -> Path:
    """A wheel holds these folders inside the package; a checkout holds them beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def named_queries() -> dict[str, str]:
    """The queries to ask of a store, and the question that each answers."""
    names = ("negations", "lacking", "surprising", "commonest", "negation-peers")
    texts = {name: (folder("queries") / f"{name}.rq").read_text("utf-8") for name in names}
    return {name: text.partition("\n")[0].removeprefix("# ") for name, text in texts.items()}


def samples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder("data").iterdir()) if path.suffix != ".md"}


def is_complete(sha256: str) -> bool:
    """Whether those are the bytes of a sample table. These omit nothing within their scope."""
    tables = folder("data").glob("*.tsv")
    return any(hashlib.sha256(table.read_bytes()).hexdigest() == sha256 for table in tables)


def sample(name: str) -> Path:
    """The path of a bundled sample.

    >>> sample("physicists").name
    'physicists.tsv'
    """
    if name not in samples():
        raise unknown("sample", name, list(samples()))
    return samples()[name]
