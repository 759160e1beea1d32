"""`evaluate`: how well a model ranks the triples of a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.errors import SourceError
from kgneg.link import ranking
from kgneg.link.core.compiled import Array
from kgneg.link.core.graph import Graph
from kgneg.link.dataset import Dataset
from kgneg.link.model import LinkModel, load
from kgneg.link.ranking import FILTERED, RAW, TYPED
from kgneg.options import File, ReadOptions
from kgneg.sources.triples import COLUMNS
from kgneg.text.layout import aligned, counted

if TYPE_CHECKING:
    from kgneg.sources.reading import Source

_HITS = (1, 3, 10)
_HEADINGS = ["MRR", "mean rank", *(f"Hits@{k}" for k in _HITS)]


@dataclass(frozen=True, repr=False)
class LinkEvaluation:
    """Each array has a row for each triple, with its raw, filtered and type-filtered rank."""

    tail_ranks: Array
    head_ranks: Array
    relation_ranks: Array
    relations: pl.Series
    """Each triple's."""
    labels: dict[str, str]
    notes: list[str]

    @property
    def mrr(self) -> float:
        """Filtered, over head and tail queries."""
        return float((1 / self._entity_ranks(slice(None))[:, FILTERED]).mean())

    def to_dict(self) -> dict[str, Any]:
        """At each level the plain keys are filtered; `raw` and `typed` hold the other modes."""
        groups = self.relations.to_frame("name").with_row_index("at").group_by("name").agg("at")
        by_relation = {name: self._summary(np.array(at)) for name, at in groups.sort("name").rows()}
        return self._summary(slice(None)) | {"by_relation": by_relation}

    def __repr__(self) -> str:
        every = self.to_dict()
        lines = [[counted(every["triples"], "triple"), *_HEADINGS]]
        for title, figures in (("Entities", every), ("Relations", every["relation"])):
            lines += [[f"{title}, filtered", *_cells(figures)]]
            lines += [
                [f"  {side}s", *_cells(figures[side])]
                for side in ("head", "tail")
                if side in figures
            ]
            lines += [
                [f"{title}, raw", *_cells(figures["raw"])],
                [f"{title}, by type", *_cells(figures["typed"])],
            ]
        return aligned(lines, [0])

    def by_relation(self) -> str:
        """A table of the filtered figures, the commonest relation first."""
        lines = [["Relation", "triples", *_HEADINGS, "head MRR", "tail MRR", "relation MRR"]]
        for name, figures in sorted(
            self.to_dict()["by_relation"].items(), key=lambda each: -each[1]["triples"]
        ):
            parts = (f"{figures[part]['mrr']:.3f}" for part in ("head", "tail", "relation"))
            lines.append(
                [self.labels.get(name, name), f"{figures['triples']:,}", *_cells(figures), *parts]
            )
        return aligned(lines, [0], 60)

    def _entity_ranks(self, at: Array | slice) -> Array:
        return np.concatenate([self.tail_ranks[at], self.head_ranks[at]])

    def _summary(self, at: Array | slice) -> dict[str, Any]:
        parts = {"head": self.head_ranks, "tail": self.tail_ranks, "relation": self.relation_ranks}
        whole = _figures(self._entity_ranks(at)[:, FILTERED]) | {
            "triples": len(self.tail_ranks[at])
        }
        return (
            whole
            | _modes(self._entity_ranks(at))
            | {name: _modes(ranks[at]) for name, ranks in parts.items()}
        )


def _figures(ranks: Array) -> dict[str, Any]:
    hits = {f"hits@{k}": float((ranks <= k).mean()) for k in _HITS}
    return {"mrr": float((1 / ranks).mean()), "mr": float(ranks.mean())} | hits


def _modes(ranks: Array) -> dict[str, Any]:
    return _figures(ranks[:, FILTERED]) | {
        "raw": _figures(ranks[:, RAW]),
        "typed": _figures(ranks[:, TYPED]),
    }


def _cells(figures: dict[str, Any]) -> list[str]:
    return [
        f"{figures['mrr']:.3f}",
        f"{figures['mr']:,.1f}",
        *(f"{figures[f'hits@{k}']:.3f}" for k in _HITS),
    ]


def evaluate(
    model: File | LinkModel,
    dataset: "Dataset | Source | Sequence[Source]",
    *,
    on: Literal["test", "valid"] = "test",
    **options: Unpack[ReadOptions],
) -> LinkEvaluation:
    """Ranks the head, the tail and the relation of every triple in the split. None is dropped.

    For a source, the test triples are its facts that the model was neither trained nor chosen on.
    """
    checks.choice("split", on, ("test", "valid"))
    model = load(model)
    data = Dataset.of(dataset, seed=model.about["seed"], **options)
    notes, vocabulary = list(data.notes), model.vocabulary.extended(data.everything)
    trained = model.vocabulary.named(model.train)
    asked = data.test if on == "test" else data.valid
    if data.is_split_here and on == "test":
        # Valid triples with an unseen entity are in the model as numbers only.
        valid = model.valid[(model.valid[:, ::2] < model.vocabulary.entities.height).all(axis=1)]
        used = pl.concat([trained, model.vocabulary.named(valid), data.valid])
        asked = data.everything.join(used, on=COLUMNS, how="anti", maintain_order="left")
    if asked.is_empty():
        raise SourceError(
            f"There are no {on} triples. Give a folder with a {on} file, or a larger source."
        )
    if seen := asked.join(trained, on=COLUMNS, how="semi").height:
        notes.append(
            f"The model was trained on {seen:,} of the {on} triples, so the figures flatter it."
        )

    triples, true = vocabulary.numbered(asked), vocabulary.numbered(data.everything)
    entities, relations = vocabulary.entities.height, vocabulary.relations.height
    is_unseen = (triples[:, ::2] >= model.vocabulary.entities.height).any(axis=1) | (
        triples[:, 1] < 0
    )
    if is_unseen.all():
        raise SourceError(
            f"The model knows none of the {on} triples. Give the data that it was trained on."
        )
    if is_unseen.any():
        notes.append(
            f"{is_unseen.sum():,} triples name something that training did not see. They count."
        )

    # With a relation that the model lacks, every candidate ties.
    known, has_relation = (
        Graph.of(np.concatenate([model.train, true[true[:, 1] >= 0]]), entities, relations),
        triples[:, 1] >= 0,
    )
    tail, head = np.full((2, len(triples), 3), (entities + 1) / 2)
    relation = np.full((len(triples), 3), relations + 1.0)
    tail[has_relation], head[has_relation] = np.split(
        ranking.entity_ranks(model.scorer, triples[has_relation], known, typed=True), 2
    )
    relation[has_relation] = ranking.relation_ranks(model.scorer, triples[has_relation], known)
    return LinkEvaluation(
        tail,
        head,
        relation,
        asked["property"],
        dict(vocabulary.relations.drop_nulls().rows()),
        notes,
    )
