"""Public data sets, downloaded once and checked against their checksums."""

import hashlib
import os
import tomllib
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.request import Request, urlopen

import platformdirs

from kgneg import progress
from kgneg.errors import SourceError, UsageError, unknown
from kgneg.files import Drafts
from kgneg.options import File
from kgneg.version import __version__

HOST = "https://raw.githubusercontent.com"
MAX_BYTES = 1 << 30
_SECONDS_TO_WAIT = 60


@dataclass(frozen=True)
class Dataset:
    about: str
    licence: str
    repository: str
    commit: str
    files: dict[str, str]
    """The SHA-256 of each path in the repository."""


def catalogue() -> dict[str, Dataset]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: Dataset(**entry) for name, entry in entries.items()}


def fetch(name: str, *, cache: File | None = None, mirror: str | None = None) -> Path:
    """Returns the data set's file, or its folder if it has several. Each file is fetched once.

    `cache` defaults to $KGNEG_CACHE, then the user's cache folder. `mirror`, or $KGNEG_MIRROR,
    replaces GitHub: it must serve `/owner/repository/commit/path`.
    """
    known = catalogue()
    if (name := name.lower()) not in known:
        raise unknown("data set", name, list(known))
    root = cache or os.environ.get("KGNEG_CACHE") or platformdirs.user_cache_path("kgneg")
    return download(known[name], Path(root, name), mirror or os.environ.get("KGNEG_MIRROR") or HOST)


def download(dataset: Dataset, folder: Path, host: str) -> Path:
    if not host.startswith(("http://", "https://")):
        raise UsageError(f"The mirror {host!r} must start with http:// or https://.")
    targets = {path: folder / PurePosixPath(path).name for path in dataset.files}
    for path, target in targets.items():
        if (
            target.is_file()
            and hashlib.sha256(target.read_bytes()).hexdigest() == dataset.files[path]
        ):
            continue
        url = "/".join((host.rstrip("/"), dataset.repository, dataset.commit, path))
        with Drafts() as drafts, drafts.open(target) as file:
            if _copy(url, file) != dataset.files[path]:
                raise SourceError(f"{url} fails its checksum. Try again, or use another --mirror.")
    return folder if len(targets) > 1 else next(iter(targets.values()))


def _copy(url: str, file: IO[bytes]) -> str:
    checksum = hashlib.sha256()
    try:
        request = Request(url, headers={"User-Agent": f"kgneg/{__version__}"})
        with (
            urlopen(request, timeout=_SECONDS_TO_WAIT) as response,
            progress.step(url.rpartition("/")[2], "bytes", response.length) as advance,
        ):
            while file.tell() <= MAX_BYTES and (block := response.read(1 << 16)):
                checksum.update(block)
                advance(file.write(block))
    except (OSError, HTTPException, ValueError) as error:
        raise SourceError(
            f"Cannot download {url}: {error}. Check the network, or give a --mirror."
        ) from error
    return checksum.hexdigest()
