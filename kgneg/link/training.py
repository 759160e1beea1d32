"""`train`: reads a data set, fits the models that `--model` names, and returns a `LinkModel`."""

import hashlib
import math
import time
from functools import cache
from pathlib import Path
from typing import Unpack, get_args

import numpy as np

from kgneg import checks, progress
from kgneg.link import archive
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.dataset import Dataset, DatasetLike, Vocabulary
from kgneg.link.model import LinkModel
from kgneg.link.models import combined, registry
from kgneg.link.models.base import Arrays
from kgneg.link.trainer import Checkpoint, Trainer, TrainingData, fit
from kgneg.options import DEFAULT_MINUTES, File, LinkModelName, ReadOptions
from kgneg.outputs import targets
from kgneg.text.layout import counted

_MAX_COMBINING_TRIPLES = 12_000


def train(
    dataset: DatasetLike,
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
    triples = np.unique(vocabulary.encode(data.train), axis=0)
    training_data = _training_data(data, vocabulary, triples, seed)
    graph, valid = training_data.graph, training_data.valid
    held = vocabulary.encode(data.test if data.is_split_here else data.test.clear())
    held = held[(held >= 0).all(axis=1)]
    with progress.step("Compiling, slow only the first time"), progress.progress_bars(False):
        _compile(name)

    run_hash = hashlib.sha256(f"{name} {seed}".encode() + triples.tobytes() + valid.tobytes())
    checkpoint = Checkpoint(Path(f"{output}.checkpoint"), run_hash.hexdigest()) if output else None
    saved, seconds_before = checkpoint.load() if checkpoint else ({}, 0)
    started = time.monotonic() - seconds_before
    with progress.step("Finding paths"):
        trainers = [
            Trainer(part, model_class, training_data, seed, epochs or math.inf, saved.get(part))
            for part, model_class in registry.trainable_parts(name).items()
        ]
    # Combining scores its valid triples as a validation does, and then ranks them.
    final = valid[:_MAX_COMBINING_TRIPLES] if name == "combined" else training_data.valid_sample
    reserved_validations = 1.5 * len(final) / max(len(training_data.valid_sample), 1)
    budget = 60 * (minutes or (math.inf if epochs else DEFAULT_MINUTES))
    fit(trainers, started, budget, reserved_validations, checkpoint)
    arrays = _final_arrays(name, trainers, training_data)

    size = f"{counted(len(triples), 'triple')} of {counted(graph.nodes - 1, 'entity', 'entities')}"
    notes = list(data.notes)
    if saved:
        notes.append(f"Resumed from {output}.checkpoint, after {seconds_before:.0f} s of training.")
    notes.append(f"Trained on {size} in {time.monotonic() - started:.1f} s.")
    notes += [_summary(trainer, bool(len(valid))) for trainer in trainers]
    parts = {
        t.name: {"epochs": round(t.state.epochs, 2), "valid_mrr": round(t.state.mrr, 4)}
        for t in trainers
    }
    about = {"seed": int(seed), "is_of_source": data.is_split_here, "parts": parts}
    trained = LinkModel(name, vocabulary, triples, valid, held, arrays, about, notes)
    if output and checkpoint:
        trained.save(output)
        checkpoint.path.unlink(missing_ok=True)
    return trained


def _training_data(data: Dataset, vocabulary: Vocabulary, train: Array, seed: int) -> TrainingData:
    extended = vocabulary.extended(data.valid)
    valid = extended.encode(data.valid.join(data.train, on=data.train.columns, how="anti"))
    valid = np.random.default_rng(seed).permutation(np.unique(valid[valid[:, 1] >= 0], axis=0))
    graph = Graph.of(train, vocabulary.entities.height, vocabulary.relations.height)
    known = Graph.of(np.concatenate([train, valid]), extended.entities.height, graph.relations)
    return TrainingData(graph, valid, known)


def _final_arrays(name: str, trainers: list[Trainer], data: TrainingData) -> Arrays:
    """Each model's best weights, and whatever is tuned on valid after training."""
    members = {trainer.name: trainer.best_model() for trainer in trainers}
    arrays: Arrays = {}
    for part, member in members.items():
        tuned = member.tune(data.valid_sample, data.known)
        arrays |= archive.with_prefix(part, member.arrays | tuned)
    if name == "combined":
        with progress.step("Combining"):
            valid = data.valid[:_MAX_COMBINING_TRIPLES]
            weights = combined.fit_weights(list(members.values()), valid, data.known)
        arrays |= archive.with_prefix(name, weights)
    return arrays


@cache
def _compile(name: str) -> None:
    """Trains on a toy graph, so that numba's compiling takes none of the time budget."""
    triples = np.array([[at, at % 2, (at + 1 + at // 4) % 4] for at in range(8)]) % 4
    data = TrainingData(Graph.of(triples[1:], 4, 2), triples[:1], Graph.of(triples, 4, 2))
    trainers = [Trainer(*part, data, 0, 1) for part in registry.trainable_parts(name).items()]
    fit(trainers, time.monotonic(), math.inf, 0)
    _final_arrays(name, trainers, data)


def _summary(trainer: Trainer, has_valid: bool) -> str:
    state = trainer.state
    epochs = f"{state.epochs:.3g} epoch{'s' * (state.epochs != 1)}"
    if not has_valid:
        return f"  {trainer.name}: {epochs}, with no valid triples to check on."
    end = "as asked" if trainer.is_done else "time ran out"
    end = "it stopped improving" if state.has_converged else end
    return f"  {trainer.name}: valid MRR {state.mrr:.3f} after {epochs} ({end})."
