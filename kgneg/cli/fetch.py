import click

import kgneg


@click.command()
@click.argument("name", required=False)
@click.option(
    "--cache",
    metavar="DIR",
    help="Keep the files here.  [default: $KGNEG_CACHE, or your cache folder]",
)
@click.option(
    "--mirror", metavar="URL", help="Download from here.  [default: $KGNEG_MIRROR, or GitHub]"
)
def fetch(name: str | None, cache: str | None, mirror: str | None) -> None:
    """Download a public data set and print its path.

    Files are checked against their checksums and kept. Without a NAME, lists the data sets.

    \b
    Example:
      kgneg infer "$(kgneg fetch turing)" --peer-by gender
    """
    if name:
        click.echo(kgneg.fetch(name, cache=cache, mirror=mirror))
        return

    from kgneg.datasets import catalogue

    for known, dataset in catalogue().items():
        click.echo(f"{known:20} {dataset.about}. Licence: {dataset.licence}.")
