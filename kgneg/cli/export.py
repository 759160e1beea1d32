from typing import Any

import click

import kgneg
from kgneg.cli import console, options


@click.command()
@options.store
@options.output
@options.model
@click.option("--site", metavar="FOLDER", help="Write a static web site here.")
@click.option("--everything", "--all", is_flag=True, help="Write the facts too.")
@click.option("--run", "runs", multiple=True, metavar="ID", help="Only this run. Repeatable.")
@click.option(
    "--property",
    "properties",
    multiple=True,
    metavar="NAME",
    help="Only this property. Repeatable.",
)
@click.option("--min-confidence", type=float, help="Leave out the negations below this.")
@click.option(
    "--verdicts",
    is_flag=True,
    help="Only what was reviewed: a table of verdicts, or confirmed negations and new facts.",
)
@options.about
def export(store: str, outputs: tuple[str, ...], **given: Any) -> None:
    """Write a store's current negations as files or as a web site.

    -o takes the extensions that infer does. RDF comes with a VoID description.

    \b
    Example:
      kgneg export kb -o negations.ttl --site public
    """
    console.notes(kgneg.Store(store).export(*outputs, **given))
    console.wrote([*outputs, *filter(None, [given["site"]])])
