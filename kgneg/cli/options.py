"""The flags that several commands share. Each is named as the API's argument is."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args

import click

from kgneg import options

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]


class Flag(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class Sectioned(click.Command):
    """Lists the options under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _flags(section: str, flags: Iterable[tuple[str, str, dict[str, Any]]]) -> Any:
    def decorate(command: Command) -> Command:
        for names, text, more in reversed(list(flags)):
            command = click.option(*names.split(), cls=Flag, section=section, help=text, **more)(
                command
            )
        return command

    return decorate


def _merges(
    _context: click.Context, _flag: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]] | None:
    merges = {}
    for each in given:
        name, _, columns = each.rpartition("=")
        parts = [part.strip() for part in columns.split(",")]
        stem = os.path.commonprefix(parts).rstrip(" _.-")  # noqa: PTH
        merges[name.strip() or stem or parts[0]] = parts
    return merges or None


def _choice(literal: Any) -> dict[str, Any]:
    return {"type": click.Choice(get_args(literal), case_sensitive=False)}


_COLUMNS = {"metavar": "COLUMN", "multiple": True}
_QUERY = {"metavar": "FILE|QUERY"}

sources = click.argument("source", nargs=-1, required=True, metavar="SOURCE...")
output = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Write here, in the extension's format. Repeatable; - is TSV on standard output.",
)
k = click.option(
    "-k", default=options.DEFAULT_K, show_default=True, help="The most for each entity."
)
kind = click.option(
    "--kind", multiple=True, **_choice(options.Kind), help="Repeatable.  [default: grounded]"
)
drop_trivial = click.option(
    "--drop-trivial", is_flag=True, help='Leave out "not born in Paris" for someone born in Rome.'
)
select = click.option(
    "--select", **_QUERY, help="Describe only the entities that this SPARQL selects."
)


def entities(required: bool = False) -> Any:
    return click.option(
        "--entity",
        "entities",
        multiple=True,
        required=required,
        metavar="NAME",
        help="Describe only this entity: a name, label, id or IRI. Repeatable.",
    )


def min_confidence(default: float = options.DEFAULT_MIN_CONFIDENCE) -> Any:
    return click.option(
        "--min-confidence",
        default=default,
        show_default=True,
        help="Withhold candidates below this as probable gaps. 0 withholds none; 0.9 is for publishing.",
    )


peering = _flags("Peers", [
    ("--peer-by", "The column or property that peers share; -1 for everyone. Repeatable. Without it, peers are the most similar entities.", _COLUMNS),
    ("--peer-mode", "A shared value, the best of an entity's groups, nearness in a number, predecessors in time, or similarity.", _choice(options.PeerMode)),
    ("--neighbours", "How many peers to take.  [default: 30; for previous, 100]", {"type": int}),
    ("--peers-query", "Your own SPARQL in place of peers.rq.", _QUERY),
    ("--candidates-query", "Your own SPARQL in place of candidates.rq.", _QUERY),
])  # fmt: skip

reading = _flags("Sources", [
    ("--format", "The format of standard input and of text files: csv, xlsx, ttl, triples...", {"metavar": "FORMAT"}),
    ("--labels", "id<TAB>label lines for a triple list. Repeatable.", {"metavar": "FILE", "multiple": True}),
    ("--class entity_class", "Keep only the entities of this class.", {"metavar": "CLASS"}),
    ("--completeness", f"The share of true facts that are recorded.  [default: {options.DEFAULT_COMPLETENESS}]", {"type": float}),
    ("--base-iri", f"The start of the IRIs that kgneg makes.  [default: {options.DEFAULT_BASE_IRI}]", {"metavar": "IRI"}),
])  # fmt: skip

tables = _flags("Tables", [
    ("--entity-column", "The column of names.  [default: 0]", {"metavar": "COLUMN"}),
    ("--ignore", "Leave this column out. Repeatable.", _COLUMNS),
    ("--split", "Read this column's cells as lists. Repeatable.", _COLUMNS),
    ("--keep-whole", "Read this column's cells as single values. Repeatable.", _COLUMNS),
    ("--merge", "Read columns as one property. Repeatable.", {"metavar": "[NAME=]COLUMN,COLUMN", "multiple": True, "callback": _merges}),
    ("--list-separator", "What separates the items in a cell.", {"metavar": "TEXT"}),
    ("--missing", "A mark for no value, in place of the usual ones. Repeatable.", {"metavar": "MARK", "multiple": True, "callback": lambda _, __, marks: marks or None}),
    ("--keep-case", "Values that differ in letter case are different.", {"is_flag": True}),
    ("--date-order", "Whether 01/02/2024 has the day or the month first.", _choice(options.DateOrder)),
    ("--decimal-mark", "Whether 1,234 or 1.234 is a fraction.", {"type": click.Choice([".", ","])}),
    ("--unnamed-rows", "Skip rows with no name, or add them to the entity above.", {"type": click.Choice(["skip", "above"])}),
    ("--header-row", "The header's row, counted from 1.", {"type": int}),
    ("--sheet", "A workbook's sheet.  [default: the largest]", {"metavar": "NAME"}),
    ("--delimiter", "What separates the cells: a character, or tab.", {"metavar": "CHAR"}),
    ("--encoding", "For text that is not UTF-8, UTF-16 or Windows-1252.", {"metavar": "NAME"}),
])  # fmt: skip
