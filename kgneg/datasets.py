"""Public data sets, downloaded once and checked against their checksums."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from types import SimpleNamespace

import platformdirs

from kgneg import progress
from kgneg.errors import SourceError, UsageError, unknown
from kgneg.files import explained
from kgneg.options import File
from kgneg.version import __version__

HOST = "https://raw.githubusercontent.com"
MAX_BYTES = 1 << 30
_TIMEOUT = 60


@dataclass(frozen=True)
class PublicDataset:
    about: str
    licence: str
    repository: str
    commit: str
    files: dict[str, str]
    """The SHA-256 of each path in the repository."""


def catalogue() -> dict[str, PublicDataset]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: PublicDataset(**entry) for name, entry in entries.items()}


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


def download(dataset: PublicDataset, folder: Path, host: str) -> Path:
    if not host.startswith(("http://", "https://")):
        raise UsageError(f"The mirror {host!r} must start with http:// or https://.")
    import pooch

    pooch.get_logger().setLevel("WARNING")
    for path, checksum in dataset.files.items():
        url = "/".join((host.rstrip("/"), dataset.repository, dataset.commit, path))
        target = folder / PurePosixPath(path).name
        try:
            with explained(target):
                pooch.retrieve(url, checksum, target.name, folder, downloader=_save)
        except ValueError:
            raise SourceError(
                f"{url} fails its checksum. Try again, or use another --mirror."
            ) from None
    return folder if len(dataset.files) > 1 else target


def _save(url: str, path: str, _: object) -> None:
    """pooch's downloader, with a progress bar and a limit on the size."""
    import pooch
    from requests import RequestException

    Path(path).unlink()  # pooch made it private, and a cache may be shared
    with Path(path).open("xb") as file, progress.step(url.rpartition("/")[2], "bytes") as advance:

        def write(chunk: bytes) -> None:
            if file.tell() > MAX_BYTES:
                raise SourceError(f"{url} is over 1 GiB. Use another --mirror.")
            advance(file.write(chunk))

        headers = {"User-Agent": f"kgneg/{__version__}"}
        downloader = pooch.HTTPDownloader(chunk_size=1 << 16, timeout=_TIMEOUT, headers=headers)
        try:
            downloader(url, SimpleNamespace(write=write, flush=file.flush), None)
        except (RequestException, ValueError) as error:
            response = getattr(error, "response", None)
            cause = "no answer" if response is None else f"status {response.status_code}"
            raise SourceError(
                f"Cannot download {url}: {cause}. Check the network, or give a --mirror."
            ) from error
