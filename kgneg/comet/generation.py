"""`generate`: ranked tails for events, from a model or from the nearest events of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from types import ModuleType
from typing import TypedDict, Unpack

import polars as pl

from kgneg import checks
from kgneg.comet import prompts
from kgneg.comet.generators import Generator
from kgneg.comet.graph import Commonsense, GraphLike
from kgneg.datasets import fetch
from kgneg.errors import UsageError, import_extra, some, unknown
from kgneg.options import DEFAULT_K, RELATIONS, File, Relation, listed
from kgneg.outputs.rows import Rows
from kgneg.sources.atomic import MAX_CHARACTERS
from kgneg.sources.inputs import Input
from kgneg.text.layout import aligned

MAX_TAILS, _ROWS_SHOWN = 100, 100


class DecodingOptions(TypedDict, total=False):
    """For a neural model."""

    beams: int | None
    """The default is twice k, and at least 4."""
    sample: bool
    temperature: float
    top_p: float
    seed: int
    batch_size: int


@dataclass(frozen=True, slots=True)
class Inference:
    event: str
    relation: str
    tail: str
    rank: int
    score: float
    """A model's log-probability, or the nearest events' agreement."""


class Inferences(Rows[Inference]):
    row_type = Inference

    def __repr__(self) -> str:
        lines = []
        for row in self[:_ROWS_SHOWN]:
            lines += [["", f"{row.event} · {row.relation}"]] * (row.rank == 1)
            lines.append([f"{row.score:.2f}", f"  {row.rank}. {row.tail}"])
        more = f"\n… and {len(self) - _ROWS_SHOWN:,} more" * (len(self) > _ROWS_SHOWN)
        return aligned([["score", ""], *lines], [1]) + more if lines else "No tails."


def import_neural(module: str) -> ModuleType:
    """Imports a module of `neural/`, or says how to install the extra that it needs."""
    import_extra("torch", "comet")
    import_extra("transformers", "comet")
    return import_module(f"kgneg.comet.neural.{module}")


def load(model: File, **decoding: Unpack[DecodingOptions]) -> Generator:
    """A model from a folder or the hub, to give as `model` without loading it each time."""
    for name in decoding:
        checks.choice("option", name, list(DecodingOptions.__annotations__))
    given = {name: value for name, value in decoding.items() if value is not None}
    checks.count("--beams", given.get("beams", 1), 2 * MAX_TAILS)
    checks.count("--batch-size", given.get("batch_size", 1))
    checks.positive("--temperature", decoding.get("temperature"))
    checks.probability("--top-p", decoding.get("top_p") or 1)
    checks.seed(given.get("seed", 0))
    if given.get("sample") and "beams" in given:
        raise UsageError("--beams is for beam search. Leave out either it or --sample.")
    module = import_neural("model")
    generator: Generator = module.CometModel.load(model, module.Decoding(**given))
    return generator


def parse_relations(given: Relation | Sequence[Relation] | None) -> list[str]:
    known = {spelling.lower(): name for name in RELATIONS for spelling in (name, name[1:])}
    for name in listed(given):
        if str(name).lower() not in known:
            raise unknown("relation", name, RELATIONS)
    return list(dict.fromkeys(known[name.lower()] for name in listed(given))) or list(RELATIONS)


def generate(
    events: str | Sequence[str] = (),
    *,
    model: File | Generator | None = None,
    graph: "GraphLike | None" = None,
    relation: Relation | Sequence[Relation] | None = None,
    events_file: File | None = None,
    k: int = DEFAULT_K,
    **decoding: Unpack[DecodingOptions],
) -> Inferences:
    """Up to k tails for each event and relation, none a respelling of another.

    An event may be written as a published model reads it, which also names the relation. With no
    `model`, the answers come from `graph`, or else from the published graph, which is fetched once.
    """
    checks.count("-k", k, MAX_TAILS)
    relations, texts = parse_relations(relation), list(map(str, listed(events)))
    files = list(map(Input.at, listed(events_file)))
    for file in files:
        with file.explained():
            texts += filter(str.strip, file.text(None).removeprefix("\ufeff").splitlines())
    parsed = list(map(prompts.parse, texts))
    if not parsed or not all(0 < len(event) <= MAX_CHARACTERS for event, _ in parsed):
        raise UsageError(
            f"Give an event of 1 to {MAX_CHARACTERS:,} characters, such as Xが顔を洗う."
        )
    queries = [(event, each) for event, named in parsed for each in listed(named) or relations]

    inputs = [file.path for file in files if file.path]
    if model is None:
        if decoding.get("sample") or decoding.get("beams"):
            raise UsageError("--sample and --beams are for a neural model. Add --model.")
        known = Commonsense.of(fetch("comet-atomic-ja") if graph is None else graph)
        generator: Generator = known.consensus
        inputs += known.inputs
    elif graph is not None:
        raise UsageError("Give either --model or --graph.")
    else:
        generator = load(model, **decoding) if isinstance(model, str | PathLike) else model
    answers = generator.answer(queries, k)

    rows = [
        (*query, tail, rank, round(float(score), 4))
        for query, found in zip(queries, answers, strict=True)
        for rank, (tail, score) in enumerate(found, 1)
    ]
    unanswered = list(
        dict.fromkeys(q[0] for q, found in zip(queries, answers, strict=True) if not found)
    )
    notes = [f"Found no tails for {some(unanswered)}."] if unanswered else []
    return Inferences(pl.DataFrame(rows, Inference.__annotations__, orient="row"), notes, inputs)
