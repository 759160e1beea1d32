"""`evaluate`: how well a model ranks the triples of a split."""

from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.errors import SourceError
from kgneg.link import ranking
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.dataset import Dataset, DatasetLike
from kgneg.link.model import LinkModel, load
from kgneg.link.ranking import FILTERED, RAW, TYPED
from kgneg.options import File, ReadOptions
from kgneg.sources.triples import COLUMNS
from kgneg.text.layout import aligned, counted

_HITS = (1, 3, 10)
_HEADINGS = ["MRR", "mean rank", *(f"Hits@{k}" for k in _HITS)]


@dataclass(frozen=True, repr=False)
class LinkEvaluation:
    """Each array is (triples, 3): the raw, filtered and type-filtered rank."""

    tail_ranks: Array
    head_ranks: Array
    relation_ranks: Array
    relations: pl.Series
    """The name of each triple's relation."""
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
        summary = self.to_dict()
        lines = [[counted(summary["triples"], "triple"), *_HEADINGS]]
        for title, metrics in (("Entities", summary), ("Relations", summary["relation"])):
            lines += [[f"{title}, filtered", *_cells(metrics)]]
            lines += [
                [f"  {side}s", *_cells(metrics[side])]
                for side in ("head", "tail")
                if side in metrics
            ]
            lines += [
                [f"{title}, raw", *_cells(metrics["raw"])],
                [f"{title}, by type", *_cells(metrics["typed"])],
            ]
        return aligned(lines, [0])

    def by_relation(self) -> str:
        """A table of the filtered figures, the commonest relation first."""
        lines = [["Relation", "triples", *_HEADINGS, "head MRR", "tail MRR", "relation MRR"]]
        for name, metrics in sorted(
            self.to_dict()["by_relation"].items(), key=lambda each: -each[1]["triples"]
        ):
            parts = (f"{metrics[part]['mrr']:.3f}" for part in ("head", "tail", "relation"))
            lines.append(
                [self.labels.get(name, name), f"{metrics['triples']:,}", *_cells(metrics), *parts]
            )
        return aligned(lines, [0], 60)

    def _entity_ranks(self, at: Array | slice) -> Array:
        return np.concatenate([self.tail_ranks[at], self.head_ranks[at]])

    def _summary(self, at: Array | slice) -> dict[str, Any]:
        parts = {"head": self.head_ranks, "tail": self.tail_ranks, "relation": self.relation_ranks}
        whole = _metrics(self._entity_ranks(at)[:, FILTERED]) | {
            "triples": len(self.tail_ranks[at])
        }
        by_part = {name: _modes(ranks[at]) for name, ranks in parts.items()}
        return whole | _modes(self._entity_ranks(at)) | by_part


def _metrics(ranks: Array) -> dict[str, Any]:
    hits = {f"hits@{k}": float((ranks <= k).mean()) for k in _HITS}
    return {"mrr": float((1 / ranks).mean()), "mr": float(ranks.mean())} | hits


def _modes(ranks: Array) -> dict[str, Any]:
    return _metrics(ranks[:, FILTERED]) | {
        "raw": _metrics(ranks[:, RAW]),
        "typed": _metrics(ranks[:, TYPED]),
    }


def _cells(metrics: dict[str, Any]) -> list[str]:
    hits = (f"{metrics[f'hits@{k}']:.3f}" for k in _HITS)
    return [f"{metrics['mrr']:.3f}", f"{metrics['mr']:,.1f}", *hits]


def evaluate(
    model: File | LinkModel,
    dataset: DatasetLike,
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
    trained = model.vocabulary.decode(model.train)
    evaluated = data.test if on == "test" else data.valid
    if data.is_split_here and on == "test":
        # Valid triples with an unseen entity are in the model as numbers only.
        valid = model.valid[(model.valid[:, ::2] < model.vocabulary.entities.height).all(axis=1)]
        used = pl.concat([trained, model.vocabulary.decode(valid), data.valid])
        evaluated = data.everything.join(used, on=COLUMNS, how="anti", maintain_order="left")
    if evaluated.is_empty():
        raise SourceError(
            f"There are no {on} triples. Give a folder with a {on} file, or a larger source."
        )
    if seen := evaluated.join(trained, on=COLUMNS, how="semi").height:
        notes.append(
            f"The model was trained on {seen:,} of the {on} triples, so the figures flatter it."
        )

    triples, true = vocabulary.encode(evaluated), vocabulary.encode(data.everything)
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
    has_relation = triples[:, 1] >= 0
    known = Graph.of(np.concatenate([model.train, true[true[:, 1] >= 0]]), entities, relations)
    tail, head = np.full((2, len(triples), 3), (entities + 1) / 2)
    relation = np.full((len(triples), 3), relations + 1.0)
    tail[has_relation], head[has_relation] = np.split(
        ranking.entity_ranks(model.scorer, triples[has_relation], known, typed=True), 2
    )
    relation[has_relation] = ranking.relation_ranks(model.scorer, triples[has_relation], known)
    labels = dict(vocabulary.relations.drop_nulls().rows())
    return LinkEvaluation(tail, head, relation, evaluated["property"], labels, notes)
