"""`LinkModel`: a trained model with its names and its triples, as a file holds it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl

from kgneg.graph.facts import Facts
from kgneg.graph.provenance import Origin
from kgneg.link import archive
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.dataset import Vocabulary
from kgneg.link.evidence import LinkModelEvidence
from kgneg.link.models import registry
from kgneg.link.models.base import Arrays, LinkScorer
from kgneg.options import File, LinkModelName
from kgneg.text.layout import counted

KIND = "kgneg link model"


@dataclass(frozen=True, eq=False)
class LinkModel:
    name: str
    vocabulary: Vocabulary
    train: Array
    valid: Array
    """(triples, 3), like `train` and `held`. An unseen entity has an id past the vocabulary's."""
    held: Array
    """A source's facts that were kept for testing. A folder's test file is not here."""
    arrays: Arrays
    about: dict[str, Any]
    """The seed, and each part's epochs and MRR on valid."""
    notes: list[str] = field(default_factory=list)
    path: Path | None = None

    def __repr__(self) -> str:
        entities = counted(self.vocabulary.entities.height, "entity", "entities")
        return f"<{self.name} model of {counted(len(self.train), 'triple')} and {entities}>"

    @cached_property
    def graph(self) -> Graph:
        return Graph.of(
            self.train, self.vocabulary.entities.height, self.vocabulary.relations.height
        )

    @cached_property
    def scorer(self) -> LinkScorer:
        return registry.scorer(self.name, self.graph, self.arrays)

    @cached_property
    def known(self) -> Graph:
        """The triples that `predict` leaves out: train, or all the facts of a source."""
        if not self.about["is_of_source"]:
            return self.graph
        own, entities = np.concatenate([self.train, self.valid, self.held]), self.graph.nodes - 1
        return Graph.of(own[(own[:, ::2] < entities).all(axis=1)], entities, self.graph.relations)

    @cached_property
    def origin(self) -> Origin:
        checksum = hashlib.sha256(self.train.tobytes() + self.valid.tobytes())
        for name in sorted(self.arrays):
            checksum.update(np.ascontiguousarray(self.arrays[name]).data)
        return Origin(
            self.path.name if self.path else "link model", "model", checksum.hexdigest(), self.path
        )

    def evidence(self, facts: Facts) -> LinkModelEvidence:
        """What the model says about a source's triples, for the confidence in its negations."""
        return LinkModelEvidence(
            facts, self.name, self.scorer, self.vocabulary, self.known, self.valid
        )

    def save(self, file: File) -> None:
        """Writes the whole file or nothing."""
        names = {
            kind: getattr(self.vocabulary, kind).to_dict(as_series=False)
            for kind in ("entities", "relations")
        }
        header = {"model": self.name, "about": self.about} | names
        triples = {
            split: getattr(self, split).astype(np.int32) for split in ("train", "valid", "held")
        }
        archive.write(file, KIND, header, triples | archive.with_prefix("model", self.arrays))


@dataclass
class _Names:
    name: list[str]
    label: list[str | None]


@dataclass
class _About:
    seed: Annotated[int, msgspec.Meta(ge=0)]
    is_of_source: bool


@dataclass
class _ModelHeader:
    model: LinkModelName
    about: _About
    entities: _Names
    relations: _Names


def load(file: "File | LinkModel") -> LinkModel:
    """Reads a model file. It holds arrays and text, and nothing that runs."""
    if isinstance(file, LinkModel):
        return file
    header, arrays = archive.read(file, KIND)
    try:
        checked = msgspec.convert(header, _ModelHeader)
        schema = {"name": pl.String, "label": pl.String}
        named = (pl.DataFrame(vars(each), schema) for each in (checked.entities, checked.relations))
        vocabulary = Vocabulary(*named)
        train, valid, held = (
            arrays[split].astype(np.int64).reshape(-1, 3) for split in ("train", "valid", "held")
        )
        # Compiled code does not check its indices.
        entities, relations = vocabulary.entities.height, vocabulary.relations.height
        for triples, most in (
            (train, entities),
            (np.concatenate([valid, held]), entities + 2 * (len(valid) + len(held))),
        ):
            if not ((triples >= 0) & (triples < [most, relations, most])).all():
                raise ValueError("a triple is out of range")
        parts = archive.without_prefix("model", arrays)
        model = LinkModel(
            header["model"], vocabulary, train, valid, held, parts, header["about"], path=Path(file)
        )
        model.scorer.validate()
    except (KeyError, ValueError, TypeError, IndexError, pl.exceptions.PolarsError) as error:
        raise archive.damaged(file, KIND) from error
    return model
