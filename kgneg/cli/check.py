import click

import kgneg
from kgneg.cli import console, options
from kgneg.text.layout import counted


@click.command()
@options.store
@click.option("--retract", is_flag=True, help="Remove them for good.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if there are any, as for a CI job.")
@options.output
def check(store: str, retract: bool, exit_code: bool, outputs: tuple[str, ...]) -> None:
    """List the negations that a store's facts now contradict.

    They are never served or exported. Until they are retracted, they return if those facts go.

    \b
    Example:
      kgneg check kb --retract
    """
    kgneg.Contradictions.check_files(*outputs)
    found = kgneg.Store(store).check()
    console.counts(contradicted=len(found))
    if outputs:
        found.write(*outputs)
        console.wrote(outputs)
    else:
        click.echo(repr(found))
    if found and retract:  # only once the list is safely written
        retracted = kgneg.Store(store).check(retract=True)
        console.notes([f"Retracted {counted(len(retracted), 'negation')}."])
    elif found:
        console.notes(["They are neither served nor exported. --retract removes them for good."])
    if found and exit_code:
        click.get_current_context().exit(1)
