"""`--summary`: how any command ended, with its counts and notes, as JSON for another program."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from kgneg.cli import console
from kgneg.errors import UsageError
from kgneg.files import Drafts
from kgneg.version import __version__

_asked: list[tuple[Path, str, float]] = []
"""The file, the command and when it started."""


def option() -> click.Option:
    return click.Option(
        ["--summary"],
        metavar="FILE",
        help="Write the counts and notes here, as JSON.",
        expose_value=False,
        callback=_ask,
    )


def write(status: int) -> None:
    for path, command, start in _asked:
        seconds = round(time.monotonic() - start, 3)
        about = {"command": command, "version": __version__, "status": status, "seconds": seconds}
        whole = json.dumps(about | asdict(console.transcript), indent=2, ensure_ascii=False)
        _require_own(path)  # the command may have written a result there
        with Drafts() as drafts, drafts.open(path) as file:
            file.write(f"{whole}\n".encode(errors="backslashreplace"))


def _ask(context: click.Context, _: click.Parameter, file: str | None) -> None:
    if file is not None and not context.resilient_parsing:
        _require_own(Path(file))
        _asked.append((Path(file), context.command_path.partition(" ")[2], time.monotonic()))


def _require_own(path: Path) -> None:
    """It replaces only an earlier summary, since any other file may be some store's source."""
    if path.is_file() and path.stat().st_size:
        with suppress(OSError), path.open("rb") as file:
            if b"".join(file.read(40).split()).startswith(b'{"command":'):
                return
    elif not path.is_dir() and path.name != "-":
        return
    raise UsageError(f"{path} is not an earlier summary. Give --summary the name of a new file.")
