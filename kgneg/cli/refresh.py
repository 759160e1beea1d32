import click

import kgneg
from kgneg.cli import console, options


@click.command()
@options.store
@options.as_json
def refresh(store: str, as_json: bool) -> None:
    """Read a store's changed sources again, and repeat its runs.

    It is one write. It lists the negations that were added, withdrawn and changed.

    \b
    Example:
      kgneg refresh kb
    """
    changes = kgneg.Store(store).refresh()
    console.counts(**changes.counts)
    console.report(changes, as_json)
