from dataclasses import fields
from typing import Any

import click

import kgneg
from kgneg.cli import console, options
from kgneg.options import DEFAULT_HOST, DEFAULT_PORT, Limits


@click.command(cls=options.Sectioned)
@click.argument("source", nargs=-1, required=True, metavar="DIR|SOURCE...")
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", default=DEFAULT_PORT, show_default=True, help="0 takes any free port.")
@click.option(
    "--allow-host",
    "allow_hosts",
    multiple=True,
    metavar="NAME",
    help="Also answer to this Host, as behind a proxy. Repeatable.",
)
@click.option(
    "--cors",
    multiple=True,
    metavar="ORIGIN",
    help="Let pages from here query; * is any. Repeatable.",
)
@options.about
@options.k
@options.min_confidence()
@options.kind
@options.limits
@options.choosing
@options.peering
@options.reading
@options.tables
@click.pass_context
def serve(context: click.Context, /, source: tuple[str, ...], **given: Any) -> None:
    """Serve a store: a SPARQL endpoint at /sparql, linked data and a site.

    It is read-only, and follows writes to the store. Given other sources, it infers first.

    \b
    Example:
      kgneg serve sample:countries
    """

    def announce(url: str, notes: list[str]) -> None:
        console.notes(notes)
        click.echo(f"Serving {url} and {url}sparql (Ctrl-C stops it)", err=True)

    limits = Limits(**{each.name: given.pop(each.name) for each in fields(Limits)})
    default = click.core.ParameterSource.DEFAULT
    chosen = {name: v for name, v in given.items() if context.get_parameter_source(name) != default}
    kgneg.serve(source, limits=limits, on_start=announce, **chosen)
