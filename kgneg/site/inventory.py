"""Puts a static site in a folder that may also hold the user's own files.

An inventory in the folder lists each file that the last export wrote. Only those are ever
replaced or deleted.
"""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from kgneg.errors import UsageError
from kgneg.files import Drafts

_INVENTORY = ".kgneg-site.json"
_ASSETS = {f"assets/{name}" for name in ("icon.svg", "names.js", "search.js", "site.css")}
_PAGE_MARK = b'assets/icon.svg">\n<link rel="stylesheet"'


def exported_files(folder: Path) -> set[str]:
    """The files of the last export that are still there."""
    try:
        listed = json.loads((folder / _INVENTORY).read_bytes())
        present = _files_in(folder)
        if isinstance(listed, list):
            return _recognised(folder, {n for n in present if n.partition("/")[0] in listed})
        return present.intersection(listed["files"])
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except (ValueError, KeyError, TypeError):
        raise UsageError(
            f"{folder / _INVENTORY} is damaged, so the site's files cannot be told from yours. "
            "Write the site to a new folder."
        ) from None


def refuse_conflicts(folder: Path, wanted: Collection[str], earlier: set[str]) -> None:
    """Nothing of the user's may stand where the site needs a file or a folder."""
    if not folder.is_dir():
        return
    theirs = _files_in(folder) - earlier
    taken = theirs.intersection(wanted) | theirs & _folders_of(wanted)
    if taken := taken | _folders_of(theirs).intersection(wanted):
        raise UsageError(
            f"{folder} has its own {min(taken)}. Move that, or write the site to a new folder."
        )


def install(draft: Path, folder: Path, earlier: set[str]) -> None:
    """Moves the draft's files into the folder, and deletes the `earlier` ones that it lacks."""
    new = _files_in(draft)
    if (folder / ".nojekyll").exists() and ".nojekyll" not in earlier:
        new.remove(".nojekyll")
        (draft / ".nojekyll").unlink()
    refuse_conflicts(folder, new, earlier)
    _record(folder, new | earlier)  # so that after a kill the next export knows them all
    for name in earlier - new:
        (folder / name).unlink()
    for name in sorted(_folders_of(earlier - new), reverse=True):
        with suppress(OSError):  # it is not empty
            (folder / name).rmdir()
    _move(draft, folder)
    _record(folder, new)


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in source.iterdir():
            _move(child, target / child.name)
    else:
        source.replace(target)


def _record(folder: Path, files: set[str]) -> None:
    with Drafts() as drafts, drafts.open(folder / _INVENTORY) as file:
        file.write(json.dumps({"files": sorted(files)}, indent=0).encode())


def _files_in(folder: Path) -> set[str]:
    """Relative paths. A link counts as a file, and is not followed."""
    found = set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                found.add(entry.name)
            elif not entry.name.startswith("."):  # the site has no hidden folder
                found |= {f"{entry.name}/{name}" for name in _files_in(folder / entry.name)}
    return found


def _folders_of(files: Collection[str]) -> set[str]:
    return {name[:at] for name in files for at, letter in enumerate(name) if letter == "/"}


def _recognised(folder: Path, files: set[str]) -> set[str]:
    """The first inventories listed only top-level names, so the files within go by their look."""
    pages = {
        name
        for name in files
        if name.endswith("/index.html") and _PAGE_MARK in (folder / name).read_bytes()
    }
    turtle = {f"{PurePosixPath(name).parent}.ttl" for name in pages}
    return {name for name in files if "/" not in name} | files & (pages | turtle | _ASSETS)
