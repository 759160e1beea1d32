"""Writing files whole or not at all, and temporary folders that outlast no run for long.

A run holds a lock on each of its temporary folders. The system releases it when the process dies,
so a later run can tell the folders that a kill left behind from those that are in use.
"""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kgneg.errors import OutputError

_TEMPORARY = re.compile(r"\.kgneg-[0-9a-f]{16}\.part")


class Drafts:
    """Files written under temporary names, which take their real names together at the end.

    If the `with` block fails or is interrupted, every earlier file stays as it was.
    """

    def __init__(self) -> None:
        self._targets: dict[Path, Path] = {}
        self._folders = ExitStack()

    def __enter__(self) -> "Drafts":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._folders:
            for draft, target in self._targets.items() if failure is None else ():
                with explained(target):
                    draft.replace(target)

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        with explained(path):
            if path.is_dir():
                raise OutputError(f"{path} is a folder. Give the name of a file.")
            if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
                with path.open("wb") as file:
                    yield file
                return
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = self._folders.enter_context(scratch_folder(target.parent)) / "draft"
            with draft.open("xb") as file:
                self._targets[draft] = target
                if target.exists():
                    shutil.copymode(target, draft)  # a private file stays private
                yield file


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder under `parent`, or a private one in the temp folder.

    It is deleted at the end of the block, unless it has been moved away. After a kill, the next
    run that makes one under the same parent deletes it.
    """
    mode, parent = (0o777, parent) if parent else (0o700, Path(tempfile.gettempdir()))
    remove_abandoned(parent)
    while True:  # another run may remove the folder before it is locked
        folder = parent.absolute() / f".kgneg-{secrets.token_hex(8)}.part"
        folder.mkdir(mode)
        try:
            with _locked(folder / "lock", without_locks=True) as is_ours:
                if is_ours:
                    (folder / "files").mkdir()
                    yield folder / "files"
                    return
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    """Deletes the temporary files and folders in `parent` that no live run holds."""
    with suppress(OSError):
        for path in parent.glob(".kgneg-*.part"):
            if path.is_symlink() or not _TEMPORARY.fullmatch(path.name):
                continue
            lock = path / "lock" if path.is_dir() else path
            with suppress(OSError), _locked(lock, without_locks=False) as is_abandoned:
                if is_abandoned:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def _locked(path: Path, without_locks: bool) -> Iterator[bool]:
    """Whether this block holds the file's lock, or `without_locks` where the system has none."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("ab"))
            try:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_held = path.exists()
            except (ImportError, OSError) as error:  # Windows, and some network file systems
                is_held = without_locks and not isinstance(error, BlockingIOError)
        except FileNotFoundError:
            is_held = False
        yield is_held


@contextmanager
def explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Fix that, or choose another path."
        ) from error
