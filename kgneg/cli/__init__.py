"""The `kgneg` command: a thin shell over the API, with one module for each command."""

import os
import re
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from kgneg.cli import config, console, summary
from kgneg.cli.check import check
from kgneg.cli.comet import comet
from kgneg.cli.completeness import completeness
from kgneg.cli.evaluate import evaluate
from kgneg.cli.explain import explain
from kgneg.cli.export import export
from kgneg.cli.fetch import fetch
from kgneg.cli.gaps import gaps
from kgneg.cli.infer import infer
from kgneg.cli.link import link
from kgneg.cli.listing import listing
from kgneg.cli.load import load
from kgneg.cli.query import query
from kgneg.cli.refresh import refresh
from kgneg.cli.remove import remove
from kgneg.cli.review import review
from kgneg.cli.samples import samples
from kgneg.cli.score import score
from kgneg.cli.serve import serve
from kgneg.errors import KgnegError, UsageError
from kgneg.files import remove_abandoned
from kgneg.progress import progress_bars
from kgneg.version import __version__


@click.group(
    commands=[
        infer,
        explain,
        gaps,
        completeness,
        score,
        evaluate,
        load,
        query,
        listing,
        remove,
        check,
        review,
        refresh,
        export,
        serve,
        link,
        comet,
        fetch,
        samples,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="kgneg")
def cli() -> None:
    """Find the negative statements worth knowing in a table or a knowledge graph.

    \b
    Example:
      kgneg infer sample:countries
    """


def _equip(command: click.Command) -> None:
    """Gives every command --config and --summary, and types its files as paths for the shell."""
    if not isinstance(command, click.Group):
        command.params += [config.option(), summary.option()]
    for parameter in command.params:
        shown = parameter.metavar or parameter.human_readable_name
        if re.match("FILE|DIR|FOLDER|MODEL|SOURCE|DATASET|GRAPH", shown):
            parameter.type = click.Path(readable=False)
    for each in getattr(command, "commands", {}).values():
        _equip(each)


_equip(cli)


def main() -> None:
    """Exits 0 on success, 2 for wrong usage and 1 otherwise, with any error on one line."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    sys.stdout = console.standard_output()
    with suppress(OSError):  # there may be no temp folder
        remove_abandoned(Path(tempfile.gettempdir()))
    try:
        with progress_bars(sys.stderr.isatty()):
            status = cli(prog_name="kgneg", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        status = console.fail(error.format_message(), error.exit_code)
    except KgnegError as error:
        status = console.fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        status = console.fail("Out of memory. Use fewer rows or a smaller -k.", 1)
    except (click.Abort, KeyboardInterrupt):
        status = console.fail("Interrupted. No file was left half-written.", 1)
    try:
        summary.write(status)
    except KgnegError as error:
        status = console.fail(str(error), 1)
    # Everything is written. A query may still be running, and large arrays are slow to free.
    os._exit(status)
