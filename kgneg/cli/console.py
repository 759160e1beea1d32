"""Notes and errors go to standard error. Results go to standard output."""

from collections.abc import Iterable

import click

from kgneg.text.terminal import printable


def notes(lines: Iterable[str]) -> None:
    for line in lines:
        colour = "yellow" if line.startswith("Ambiguous") else None
        click.secho(printable(line), err=True, fg=colour, dim=colour is None)


def wrote(files: Iterable[object]) -> None:
    notes(f"Wrote {file}" for file in files if file != "-")


def fail(message: str, status: int) -> int:
    click.echo(f"{click.style('Error:', fg='red', bold=True)} {printable(message)}", err=True)
    return status
