import click

from kgneg import resources


@click.command()
def samples() -> None:
    """List the bundled samples and their files.

    \b
    Example:
      kgneg infer sample:physicists
    """
    for name, path in resources.samples().items():
        click.echo(f"sample:{name:16} {path}")
