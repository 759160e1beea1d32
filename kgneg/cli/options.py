"""The flags that several commands share. Each is named as the API's argument is."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, get_args

import click

from kgneg import options

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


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


def _section(heading: str, *flags: Callable[..., Decorator]) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for flag in reversed(flags):
            command = flag(cls=Flag, section=heading)(command)
        return command

    return decorate


def _flag(names: str, metavar: str | None, text: str, **more: Any) -> Callable[..., Decorator]:
    text += " Repeatable." if more.get("multiple") else ""
    return partial(click.option, *names.split(), metavar=metavar, help=text, **more)


def _merges(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> object:
    merges = {}
    for each in given:
        name, _equals, columns = each.rpartition("=")
        parts = [part.strip() for part in columns.split(",")]
        merges[name.strip() or parts[0].rstrip("0123456789 _.-") or parts[0]] = parts
    return merges or None


def choice(literal: object) -> "click.Choice[str]":
    return click.Choice(get_args(literal), case_sensitive=False)


def entities(required: bool = False) -> Decorator:
    text = "Describe only this entity: a name, label, id or IRI."
    return _flag("--entity entities", "NAME", text, multiple=True, required=required)()


def min_confidence(default: float | None = None) -> Decorator:
    text = "Withhold candidates below this as probable gaps. 0 keeps all; 0.9 is for publishing."
    text += f"  [default: {default or options.DEFAULT_MIN_CONFIDENCE}]"
    return _flag("--min-confidence", None, text, type=float, default=default)()


_QUERY = "FILE|QUERY"

sources = click.argument("source", nargs=-1, required=True, metavar="SOURCE...")
dataset = click.argument("dataset", nargs=-1, required=True, metavar="DATASET...")
seed = _flag(
    "--seed", "N", "For the split and every random choice.", default=0, show_default=True
)()
as_json = _flag("--json as_json", None, "Print JSON in place of a table.", is_flag=True)()
link_model = _flag("--link-model", "MODEL", "Add this link model's evidence to the confidence.")()
store = click.argument("store", metavar="DIR")
output = _flag(
    "-o --output outputs",
    "FILE",
    "Write here, in the extension's format; - is TSV on standard output.",
    multiple=True,
)()
model = _flag(
    "--as model",
    None,
    "Write -o in another tool's terms. Those with logical force default to confidence 0.9.",
    type=choice(options.Model),
)()
k = _flag("-k", "N", "The most for each entity.", default=options.DEFAULT_K, show_default=True)()
kind = _flag("--kind", None, "The default is grounded.", multiple=True, type=choice(options.Kind))()
choosing = _section(
    "Choosing negations",
    _flag(
        "--drop-trivial/--keep-trivial",
        None,
        'Leave out the likes of "not born in Paris" for someone born in Rome.  '
        "[default: drop, unless --min-confidence is 0]",
        default=None,
    ),
    _flag(
        "--rank",
        None,
        "The order of an entity's list.  [default: salience, or frequency with --peer-by]",
        type=choice(options.Rank),
    ),
    _flag(
        "--min-support",
        "N",
        "The fewest peers that must have it.  "
        f"[default: {options.DEFAULT_MIN_SUPPORT}, or 1 with trivial ones]",
        type=int,
    ),
    _flag(
        "--top",
        "N",
        "Only the best of the whole data set, varied in entity and statement.",
        type=int,
    ),
)
properties = _flag(
    "--property properties", "NAME", "Only this property or column.", multiple=True
)()
select = _flag("--select", _QUERY, "Describe only the entities that this SPARQL selects.")()

graph = click.argument("graph", nargs=-1, required=True, metavar="GRAPH...")
on = _flag(
    "--on",
    None,
    "The split to measure.",
    type=click.Choice(["test", "valid"]),
    default="test",
    show_default=True,
)()
comet_model = _flag("--model", "NAME", "A COMET model: a folder or a hub name.")()
relation = _flag(
    "--relation", "NAME", "xNeed, xEffect, xIntent or xReact; all by default.", multiple=True
)()
_ENCODING = _flag("--encoding", "NAME", "The text's encoding, in place of the detected one.")
encoding = _ENCODING()
decoding = _section(
    "Decoding",
    _flag(
        "--beams", "N", "The width of the beam search.  [default: twice k, at least 4]", type=int
    ),
    _flag("--sample", None, "Sample in place of beam search.", is_flag=True),
    _flag("--temperature", None, "For sampling.", default=1.0, show_default=True),
    _flag("--top-p", None, "For sampling.", default=0.9, show_default=True),
    _flag("--seed", "N", "For sampling.", default=0, show_default=True),
    _flag("--batch-size", "N", "Questions at once.", default=16, show_default=True),
)

peering = _section(
    "Peers",
    _flag(
        "--peer-by",
        "COLUMN",
        "The column or property that peers share, or PROPERTY=VALUE; -1 for everyone. "
        "Without it, peers are the most similar entities.",
        multiple=True,
    ),
    _flag(
        "--peer-mode",
        None,
        "A shared value, the best of an entity's groups, nearness in a number, "
        "predecessors in time, similarity, or nearness in the --link-model's embeddings.",
        type=choice(options.PeerMode),
    ),
    _flag("--neighbours", "N", "How many peers: 30 by default, or 100 for previous.", type=int),
    _flag("--peers-query", _QUERY, "Your own SPARQL in place of peers.rq."),
    _flag("--candidates-query", _QUERY, "Your own SPARQL in place of candidates.rq."),
)

cluster = _section(
    "Scaling out",
    _flag("--dask", "ADDRESS", "Run on this Dask cluster, or on a new one: local. -o is a folder."),
    _flag(
        "--part-size",
        "N",
        f"Facts in each task and part.  [default: {options.DEFAULT_PART_SIZE}]",
        type=int,
    ),
)

_LOADING = (
    _flag("--format", "FORMAT", "For standard input and text files: csv, xlsx, ttl, triples..."),
    _flag("--labels", "FILE", "id<TAB>label lines for a triple list.", multiple=True),
    _flag("--language", "CODES", "The languages of labels, the best first.  [default: en]"),
    _flag("--where", "FILTER", 'Read only these from a Wikibase: "P31 = Q5 and P106 = Q169470".'),
    _flag("--wikibase", "BASE", "Read ids as this Wikibase's: wikidata, or its base IRI."),
    _flag("--mapping", "FILE", "column<TAB>property lines, which join a table to a KB."),
    _flag("--cache", "DIR", "Keep an endpoint's answers here for a day."),
    _flag(
        "--max-entities",
        "N",
        f"The most to fetch from an endpoint.  [default: {options.DEFAULT_MAX_ENTITIES}]",
        type=int,
    ),
    _flag(
        "--base-iri",
        "IRI",
        "The start of the IRIs that kgneg makes.  "
        f"[default: a store's own, or {options.DEFAULT_BASE_IRI}]",
    ),
)
loading = _section("Sources", *_LOADING)
reading = _section(
    "Sources",
    *_LOADING,
    _flag("--class entity_class", "CLASS", "Keep only the entities of this class."),
    _flag(
        "--completeness",
        "[PROPERTY=]SHARE",
        "The share of true facts that are recorded, in place of an estimate.",
        multiple=True,
    ),
    _flag(
        "--reference",
        "SOURCE",
        "A second source, whose facts are never negated and show what this one misses.",
        multiple=True,
    ),
)


def _limit(name: str, unit: str, text: str, kind: type = int) -> Callable[..., Decorator]:
    default = getattr(options.Limits, name.replace("-", "_"))
    return _flag(f"--{name}", unit, text, type=kind, default=default, show_default=True)


limits = _section(
    "Limits",
    _limit("timeout", "SECONDS", "How long a query may run.", float),
    _limit("max-memory", "MB", "How much memory a query may take."),
    _limit("max-query", "KB", "How long a query's text may be."),
    _limit("max-result", "MB", "How large a result may be.", float),
    _limit("max-queue", "N", "How many queries may wait."),
    _limit("workers", "N", "How many queries may run at once."),
)

about = _section(
    "Options",
    _flag("--title", "TEXT", "The data set's title."),
    _flag("--licence --license", "IRI", "The data set's licence."),
)

tables = _section(
    "Tables",
    _flag(
        "--entity-column", "COLUMN", "The column of names.  [default: 0, or one that plainly is]"
    ),
    _flag("--ignore", "COLUMN", "Leave this column out.", multiple=True),
    _flag("--split", "COLUMN", "Read this column's cells as lists.", multiple=True),
    _flag("--keep-whole", "COLUMN", "Read this column's cells as single values.", multiple=True),
    _flag("--merge", "[NAME=]A,B", "Make columns one property.", multiple=True, callback=_merges),
    _flag("--list-separator", "TEXT", "What separates the items in a cell."),
    _flag(
        "--missing",
        "MARK",
        "A mark for no value, in place of the usual ones.",
        multiple=True,
        callback=lambda _, __, marks: marks or None,
    ),
    _flag("--keep-case", None, "Values that differ in letter case are different.", is_flag=True),
    _flag("--date-order", None, "How to read 01/02/2024.", type=choice(options.DateOrder)),
    _flag("--decimal-mark", None, "How to read 1,234.", type=choice(options.DecimalMark)),
    _flag(
        "--unnamed-rows",
        None,
        "Skip rows with no name, or add them to the entity above.",
        type=choice(options.UnnamedRows),
    ),
    _flag("--header-row", "N", "The header's row, counted from 1.", type=int),
    _flag("--sheet", "NAME", "A sheet, table, JSON list or zip member.", multiple=True),
    _flag("--delimiter", "CHAR", "What separates the cells: a character, or tab."),
    _ENCODING,
)
