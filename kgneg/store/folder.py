"""A store's folder: states that never change, and a manifest that names the current one.

    kgneg-store.json    the manifest
    kgneg-store.lock    held by the one writer
    verdicts.jsonl      the log of verdicts, which outlasts every state
    states/<id>/        tables, sources/ and oxigraph/; each reader holds a lock on its `pin`

A write builds a new state from hard links to the old one, then replaces the manifest. Whenever it
stops, the manifest names a whole state. The system releases locks when a process dies.
"""

import os
import secrets
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, Generic, TypeVar

from kgneg.errors import StoreError, UsageError
from kgneg.store import manifest
from kgneg.store.manifest import Manifest
from kgneg.version import __version__

VERDICTS = "verdicts.jsonl"
_LOCK, _STATES, _PIN = "kgneg-store.lock", "states", "pin"
_NEVER_CHANGED = (".sst", ".parquet")
View = TypeVar("View")


def is_store(folder: Path) -> bool:
    return (folder / manifest.FILE).is_file()


class State:
    """One state of a store. No writer deletes it while this object lives."""

    def __init__(self, folder: Path, found: Manifest, pin: int) -> None:
        self.manifest, self.path = found, folder.absolute() / _STATES / found.state
        self.release = weakref.finalize(self, os.close, pin)

    @property
    def folder(self) -> Path:
        return self.path.parents[1]

    @property
    def lacks_verdicts(self) -> bool:
        """Whether any were given after it was written."""
        log = self.folder / VERDICTS
        return (log.stat().st_size if log.exists() else 0) != self.manifest.verdict_bytes

    def __getstate__(self) -> dict[str, object]:
        """A copy for a child process relies on this one's lock."""
        return {"manifest": self.manifest, "path": self.path}

    @classmethod
    def open(cls, folder: Path) -> "State":
        if not is_store(folder):
            problem = "is not a kgneg store" if folder.exists() else "does not exist"
            raise UsageError(
                f"{folder} {problem}. Make a store with: kgneg load FILE --store DIR."
                + (" To read the files in a folder, name them." if folder.is_dir() else "")
            )
        tried = None
        while (found := Manifest.read(folder)).state != tried:  # a write may overtake us
            tried = found.state
            if (pin := _lock(folder / _STATES / tried / _PIN, shared=True)) is not None:
                return cls(folder, found, pin)
        raise StoreError(f"{folder} lacks {_STATES}/{tried}. Copy or restore the whole folder.")


class Latest(Generic[View]):
    """A view of a store's current state, made again after each write."""

    def __init__(self, folder: Path, make: Callable[[State], View]) -> None:
        self._folder, self._make, self._turn = folder, make, threading.Lock()
        self._stamp = self._current_stamp()
        self._view = make(State.open(folder))

    def get(self) -> View:
        with self._turn:
            if (stamp := self._current_stamp()) != self._stamp:
                self._view, self._stamp = self._make(State.open(self._folder)), stamp
            return self._view

    def _current_stamp(self) -> tuple[int, int] | None:
        with suppress(OSError):
            found = (self._folder / manifest.FILE).stat()
            return found.st_ino, found.st_mtime_ns
        return None


class Draft:
    """The next state of a store. Nobody sees it before `commit`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.before = State.open(folder) if is_store(folder) else None
        self.path = folder.absolute() / _STATES / secrets.token_hex(8)
        self.path.mkdir(parents=True)

    def carry_over(self, name: str) -> None:
        """Takes a folder from the state before."""
        assert self.before is not None
        shutil.copytree(self.before.path / name, self.path / name, copy_function=_link_or_copy)

    def commit(self, described: Manifest) -> None:
        described = replace(
            described, state=self.path.name, written_by=__version__, format=manifest.FORMAT
        )
        (self.path / _PIN).touch()
        (self.path / manifest.FILE).write_text(described.to_json(), "utf-8")
        for path in (*self.path.rglob("*"), self.path, self.path.parent):
            _sync(path)
        (self.path / manifest.FILE).replace(self.folder / manifest.FILE)
        _sync(self.folder)


@contextmanager
def writing(folder: Path) -> Iterator[Draft]:
    """Makes the store if the folder is absent or empty. Only one writer at a time gets in."""
    _fcntl()  # before any file is made
    existed = folder.exists()
    if existed and not _is_ours(folder):
        raise UsageError(f"{folder} is not a kgneg store. Give a new or empty folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _LOCK).touch()
        if (lock := _lock(folder / _LOCK, shared=False)) is None:
            raise StoreError(f"Another process is writing to {folder}. Try again when it is done.")
        draft = None
        try:
            _sweep(folder)
            draft = Draft(folder)
            yield draft
        finally:
            if draft and draft.before:
                draft.before.release()
            with suppress(OSError, StoreError):
                _sweep(folder)
                if not is_store(folder):
                    _leave(folder, existed)
            os.close(lock)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {folder}: {error.strerror or error}. "
            "The store is as it was. Fix that, and try again."
        ) from error


@contextmanager
def appending(folder: Path) -> Iterator[BinaryIO]:
    """The log of verdicts, locked, and ending in a whole line. A writer need not wait for this."""
    try:
        with (folder / VERDICTS).open("a+b") as file:
            _fcntl().flock(file, _fcntl().LOCK_EX)
            if file.seek(0, os.SEEK_END) == 0:
                _sync(folder)
            elif os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                file.truncate((folder / VERDICTS).read_bytes().rfind(b"\n") + 1)
            yield file
    except OSError as error:
        raise StoreError(
            f"Cannot keep the verdict in {folder}: {error.strerror or error}. "
            "Fix that, and give it again."
        ) from error


def _is_ours(folder: Path) -> bool:
    """A first write that was killed leaves the lock and no manifest."""
    if not folder.is_dir():
        return False
    names = {path.name for path in folder.iterdir()} - {"lost+found", ".DS_Store"}
    return is_store(folder) or names in (set(), {_LOCK}, {_LOCK, _STATES})


def _sweep(folder: Path) -> None:
    """Deletes the states that are neither current nor being read."""
    current = Manifest.read(folder).state if is_store(folder) else None
    for state in folder.glob(f"{_STATES}/*"):
        if state.name == current:
            continue
        if (pin := _lock(state / _PIN, shared=False)) is not None:
            (state / _PIN).unlink()
            os.close(pin)
        if not (state / _PIN).exists():
            shutil.rmtree(state, ignore_errors=True)


def _leave(folder: Path, existed: bool) -> None:
    shutil.rmtree(folder / _STATES, ignore_errors=True)
    (folder / _LOCK).unlink()
    if not existed:
        folder.rmdir()


def _lock(path: Path, shared: bool) -> int | None:
    """A descriptor that holds the lock, or None if the file is taken or gone."""
    fcntl = _fcntl()
    try:
        descriptor = os.open(path, os.O_RDONLY if shared else os.O_RDWR)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            return descriptor
    os.close(descriptor)
    return None


def _fcntl() -> ModuleType:
    try:
        import fcntl
    except ImportError:  # on Windows, where the rest of kgneg still runs
        raise StoreError(
            "A store needs the file locks of Linux or macOS (fcntl), and this system has none. "
            "On Windows, use WSL, or write files with -o."
        ) from None
    return fcntl


def _link_or_copy(source: str, target: str) -> None:
    if source.endswith(_NEVER_CHANGED):
        with suppress(OSError):  # not every file system has hard links
            return os.link(source, target)
    shutil.copyfile(source, target)
    return None


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
