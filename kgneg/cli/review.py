import sys

import click

import kgneg
from kgneg.cli import console, options
from kgneg.options import DEFAULT_PORT


@click.command()
@options.store
@click.option("--verdicts", metavar="FILE", help="Take the verdicts in this spreadsheet, and stop.")
@options.encoding
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Write the candidates as a spreadsheet to fill in, and stop. Repeatable.",
)
@click.option(
    "--port", type=int, help=f"0 takes any.  [default: {DEFAULT_PORT + 1}, or any free one]"
)
@click.option(
    "--browser/--no-browser", default=None, help="Open the page.  [default: on a terminal]"
)
def review(
    store: str,
    verdicts: str | None,
    encoding: str | None,
    outputs: tuple[str, ...],
    port: int | None,
    browser: bool | None,
) -> None:
    """Confirm or refute a store's negations, with one key each.

    It serves a page on this machine only, and asks first about what is most salient and least
    sure. A refuted negation never returns.

    \b
    Example:
      kgneg review kb -o to-check.xlsx
    """

    def announce(url: str) -> None:
        click.echo(f"Serving {url} for review (Ctrl-C stops it)", err=True)
        if sys.stderr.isatty() if browser is None else browser:
            click.launch(url)

    opened = kgneg.Store(store)
    if verdicts:
        console.notes(opened.add_verdicts(verdicts, encoding))
    if outputs:
        opened.candidates().write(*outputs)
        console.wrote(outputs)
    if not verdicts and not outputs:
        console.notes(kgneg.review(store, port=port, on_start=announce))
    standing = [each.verdict for each in opened.verdicts]
    console.counts(confirmed=standing.count("confirmed"), refuted=standing.count("refuted"))
