"""`train`: from a data set to a model."""

import hashlib
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, get_args

import numpy as np

from kgneg import checks, progress
from kgneg.link import archive
from kgneg.link.core.compiled import Array
from kgneg.link.core.graph import Graph
from kgneg.link.dataset import Dataset, Vocabulary
from kgneg.link.model import LinkModel
from kgneg.link.models import catalogue, combined
from kgneg.link.models.base import Arrays
from kgneg.link.training import Course, Pupil, Training
from kgneg.options import DEFAULT_MINUTES, File, LinkModelName, ReadOptions
from kgneg.outputs import targets
from kgneg.text.layout import counted

if TYPE_CHECKING:
    from kgneg.sources.reading import Source

_MOST_COMBINED = 12_000


def train(
    dataset: "Dataset | Source | Sequence[Source]",
    *,
    model: LinkModelName = "combined",
    minutes: float | None = None,
    epochs: float | None = None,
    seed: int = 0,
    output: File | None = None,
    **options: Unpack[ReadOptions],
) -> LinkModel:
    """Trains on train, and stops when the MRR on valid does not rise. The test split is not used.

    `minutes` and `epochs` bound it. With neither, it takes at most 10 minutes. With `output`, the
    model is written there, and the same call resumes from a checkpoint after an interruption.
    """
    checks.choice("model", model, get_args(LinkModelName))
    checks.positive("--minutes", minutes)
    checks.positive("--epochs", epochs)
    checks.seed(seed)
    data = Dataset.of(dataset, seed=seed, **options)
    if output is not None:
        targets.check_writable(Path(output), data.inputs)
    name = "ptranse-add" if model == "ptranse" else model
    vocabulary = Vocabulary.of(data.train, data.labels)
    triples = np.unique(vocabulary.numbered(data.train), axis=0)
    course = _course(data, vocabulary, triples, seed, epochs or math.inf)
    graph, valid = course.graph, course.valid
    held = vocabulary.numbered(data.test if data.is_split_here else data.test.clear())
    held = held[(held >= 0).all(axis=1)]

    checkpoint = None if output is None else Path(f"{output}.checkpoint")
    identity = hashlib.sha256(f"{name} {seed}".encode() + triples.tobytes() + valid.tobytes())
    with progress.step("Compiling, slow only the first time"), progress.progress_bars(False):
        _warm_up(name)
    seconds = 60 * (minutes or (math.inf if epochs else DEFAULT_MINUTES))
    training = Training(catalogue.learners(name), course, checkpoint, identity.hexdigest())
    arrays = _trained(name, training, seconds)

    parts = {
        p.name: {"epochs": round(p.record.epochs, 2), "valid_mrr": round(p.record.mrr, 4)}
        for p in training.pupils
    }
    size = f"{counted(len(triples), 'triple')} of {counted(graph.nodes - 1, 'entity', 'entities')}"
    notes = [
        *data.notes,
        *training.notes,
        f"Trained on {size} in {training.seconds:.1f} s.",
        *(_report(pupil, bool(len(valid))) for pupil in training.pupils),
    ]
    about = {"seed": int(seed), "is_of_source": data.is_split_here, "parts": parts}
    built = LinkModel(name, vocabulary, triples, valid, held, arrays, about, notes)
    if output is not None and checkpoint:
        built.save(output)
        checkpoint.unlink(missing_ok=True)
    return built


def _course(
    data: Dataset, vocabulary: Vocabulary, triples: Array, seed: int, epochs: float
) -> Course:
    """Its valid triples are shuffled, so that the first few are a fair sample."""
    wider = vocabulary.extended(data.valid)
    valid = wider.numbered(data.valid.join(data.train, on=data.train.columns, how="anti"))
    valid = np.random.default_rng(seed).permutation(np.unique(valid[valid[:, 1] >= 0], axis=0))
    graph = Graph.of(triples, vocabulary.entities.height, vocabulary.relations.height)
    known = Graph.of(np.concatenate([triples, valid]), wider.entities.height, graph.relations)
    return Course(graph, valid, known, seed, epochs)


def _trained(name: str, training: Training, seconds: float) -> Arrays:
    course = training.course
    valid = course.valid[:_MOST_COMBINED]
    # Choosing the weights scores the valid triples as a check does, and then ranks them.
    checks_after = 1.5 * len(valid) / max(len(course.checked), 1) if name == "combined" else 1.5
    training.run(seconds, checks_after)
    members = {pupil.name: pupil.kept() for pupil in training.pupils}
    arrays: Arrays = {}
    for part, member in members.items():
        arrays |= archive.under(part, member.arrays | member.chosen(course.checked, course.known))
    if name == "combined":
        with progress.step("Combining"):
            arrays |= archive.under(
                name, combined.chosen(list(members.values()), valid, course.known)
            )
    return arrays


@cache
def _warm_up(name: str) -> None:
    """Trains on a toy graph, so that compiling takes none of the time budget."""
    triples = np.array([[at, at % 2, (at + 1 + at // 4) % 4] for at in range(8)]) % 4
    graph = Graph.of(triples[1:], 4, 2)
    course = Course(graph, triples[:1], Graph.of(triples, 4, 2), 0, 1)
    _trained(name, Training(catalogue.learners(name), course, None, ""), math.inf)


def _report(pupil: Pupil, has_valid: bool) -> str:
    record = pupil.record
    epochs = f"{record.epochs:.3g} epoch{'s' * (record.epochs != 1)}"
    if not has_valid:
        return f"  {pupil.name}: {epochs}, with no valid triples to check on."
    end = "as asked" if pupil.is_done else "time ran out"
    end = "it stopped improving" if record.has_converged else end
    return f"  {pupil.name}: valid MRR {record.mrr:.3f} after {epochs} ({end})."
