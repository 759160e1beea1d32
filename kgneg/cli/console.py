"""Notes and errors go to standard error. Results go to standard output."""

import io
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import click

from kgneg.errors import OutputError
from kgneg.text.terminal import printable


@dataclass
class Transcript:
    """What the command has reported so far, for --summary."""

    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    error: str | None = None


transcript = Transcript()


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # the reader has seen enough, and click exits quietly
            raise
        except OSError as error:
            raise OutputError(
                f"Cannot write to standard output: {error.strerror}. What it holds is incomplete."
            ) from error


def standard_output() -> io.TextIOWrapper:
    """Standard output on which a failed or partial write is an error, even under `python -u`."""
    # If the shell has closed it, a descriptor that refuses every write stands in.
    descriptor = sys.stdout.fileno() if sys.stdout else os.open(os.devnull, os.O_RDONLY)
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(descriptor, "wb", closefd=False)),
        encoding=sys.stdout.encoding if sys.stdout else "utf-8",
        errors="backslashreplace",
        line_buffering=True,
    )


def notes(lines: Iterable[str]) -> None:
    for line in dict.fromkeys(lines):  # several files may give the same note
        transcript.notes += [line] if line else []
        colour = "yellow" if line.startswith("Ambiguous") else None
        click.secho(printable(line), err=True, fg=colour, dim=colour is None)


def counts(**numbers: int) -> None:
    transcript.counts |= numbers


def wrote(files: Iterable[object]) -> None:
    for file in (str(file) for file in files if file != "-"):
        transcript.files.append(file)
        click.secho(printable(f"Wrote {file}"), err=True, dim=True)


def rows(result: Any, files: Sequence[str]) -> None:
    """With no files, a terminal gets text for people and a pipe gets TSV."""
    notes(result.notes)
    counts(rows=len(result))
    if not files and sys.stdout.isatty():
        click.echo(result)
    else:
        result.write(*files or "-")
        wrote(files)


def report(result: Any, as_json: bool) -> None:
    notes(result.notes)
    click.echo(
        json.dumps(result.to_dict(), indent=2, ensure_ascii=False) if as_json else f"\n{result}"
    )


def fail(message: str, status: int) -> int:
    transcript.error = message
    with suppress(OSError):  # standard error may be on the same full disk
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {printable(message)}", err=True)
    return status
