"""The training loop: a time budget, weight averaging, early stopping and checkpoints.

1. Each model trains in rounds of about a second. The one that is furthest behind its share of
   the time goes next.
2. After each round, a running average of its weights is updated (Polyak averaging).
3. At growing intervals, the average is validated. The weights with the best MRR are kept, and
   the model stops when its MRR has not risen for nearly half of its rounds.

A model's random numbers depend only on the seed and the round. So unless time runs out, a run
gives the same model every time, even if it was interrupted and resumed.
"""

import math
import time
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from kgneg import progress
from kgneg.errors import UsageError
from kgneg.link import archive, ranking
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.models.base import Arrays, TrainableModel

SECONDS_BETWEEN_CHECKPOINTS = 15.0
_KIND = "kgneg link checkpoint"
_MAX_VALID_SAMPLE, _MAX_VALID_SCORES = 2_000, 100_000_000
_MRR_TOLERANCE = 0.001
"""Later weights are kept unless their MRR is worse by this much."""
_EPOCHS_WITHOUT_VALID = 30
_INITIALISING, _SHUFFLING, _SAMPLING = range(3)
"""Each has its own stream of random numbers."""


@dataclass(frozen=True)
class TrainingData:
    graph: Graph
    valid: Array
    """(triples, 3), shuffled."""
    known: Graph
    """Train and valid together, for filtered ranks."""

    @property
    def valid_sample(self) -> Array:
        """The valid triples that early stopping ranks."""
        return self.valid[: min(_MAX_VALID_SAMPLE, _MAX_VALID_SCORES // self.graph.nodes + 100)]


@dataclass
class TrainerState:
    """Checkpoints store these fields by name. A check is a validation."""

    rounds: int = 0
    epochs: float = 0
    seconds: float = 0
    mrr: float = 0
    """Of the weights that are kept."""
    best_mrr: float = 0
    best_round: int = 0
    checked_round: int = 0
    check_seconds: float = 0
    has_converged: bool = False


class Trainer:
    """Trains one model, a round at a time. `saved` is its part of a checkpoint."""

    def __init__(
        self,
        name: str,
        model_class: type[TrainableModel],
        data: TrainingData,
        seed: int,
        max_epochs: float,
        saved: tuple[TrainerState, Arrays] | None = None,
    ) -> None:
        self.name, self._data, self._seed, self.max_epochs = name, data, seed, max_epochs
        if saved:
            self.state, buffers = saved[0], archive.without_prefix("state", saved[1])
            self._model = model_class(data.graph, archive.without_prefix("live", saved[1]))
            self._average, self._best = buffers["mean"], buffers["kept"]
            self._second_moment = buffers["energy"]
        else:
            arrays = model_class.initial_arrays(data.graph, self._rng(_INITIALISING, 0))
            self.state, self._model = TrainerState(), model_class(data.graph, arrays)
            self._average, self._best = self._model.weights.copy(), self._model.weights.copy()
            self._second_moment = np.zeros(len(self._best), np.float32)

    @property
    def arrays(self) -> Arrays:
        """Under the names that checkpoints of format 1 use."""
        buffers = {"mean": self._average, "kept": self._best, "energy": self._second_moment}
        live = archive.with_prefix("live", self._model.arrays)
        return archive.with_prefix("state", buffers) | live

    @property
    def is_done(self) -> bool:
        limit = min(self.max_epochs, math.inf if len(self._data.valid) else _EPOCHS_WITHOUT_VALID)
        return self.state.has_converged or self.state.epochs >= limit

    @property
    def weighted_seconds(self) -> float:
        """Its time so far, divided by its share. A higher MRR earns a larger share."""
        return self.state.seconds / self._model.time_share / (self.state.mrr + 0.1)

    def best_model(self) -> TrainableModel:
        return self._model_with(self._best)

    def fit_round(self) -> None:
        """Trains on a part of an epoch, or on a whole one if the graph is small."""
        started, state, size = time.monotonic(), self.state, self._model.epoch_size()
        rounds_per_epoch = math.ceil(size / self._model.edges_per_round)
        epoch, part = divmod(state.rounds, rounds_per_epoch)
        shuffled = self._rng(_SHUFFLING, epoch).permutation(size)
        edges = np.array_split(shuffled, rounds_per_epoch)[part]
        self._model.train_on(edges, self._second_moment, self._rng(_SAMPLING, state.rounds))
        rate = np.float32(1 / (1 + 0.15 * state.rounds))
        self._average += (self._model.weights - self._average) * rate
        state.rounds += 1
        state.epochs = state.rounds / rounds_per_epoch
        if state.rounds >= 1.4 * state.checked_round + 3:
            self.validate()
        state.seconds += time.monotonic() - started

    def validate(self) -> None:
        started, state, data = time.monotonic(), self.state, self._data
        if state.checked_round == state.rounds:
            return
        model = self._model_with(self._average)
        ranks = ranking.entity_ranks(model, data.valid_sample, data.known)[:, ranking.FILTERED]
        mrr = float((1 / ranks).mean()) if len(ranks) else 0.0
        if mrr > state.best_mrr + _MRR_TOLERANCE / 2:
            state.best_mrr, state.best_round = mrr, state.rounds
        if mrr >= state.best_mrr - _MRR_TOLERANCE:
            state.mrr, self._best = mrr, self._average.copy()
        has_stalled = state.rounds >= 1.8 * state.best_round + 10 and state.epochs >= 2
        state.has_converged = has_stalled and len(ranks) > 0
        state.checked_round, state.check_seconds = state.rounds, time.monotonic() - started

    def _model_with(self, weights: Array) -> TrainableModel:
        return type(self._model)(self._data.graph, self._model.arrays | {"weights": weights})

    def _rng(self, stream: int, index: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(self.name.encode()), stream, index])


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run_hash: str
    """Of the data and the settings, so that another run's checkpoint is not resumed."""

    def save(self, trainers: list[Trainer], seconds: float) -> None:
        states = {trainer.name: asdict(trainer.state) for trainer in trainers}
        arrays: Arrays = {}
        for trainer in trainers:
            arrays |= archive.with_prefix(trainer.name, trainer.arrays)
        header = {"identity": self.run_hash, "seconds": seconds, "records": states}
        archive.write(self.path, _KIND, header, arrays)

    def load(self) -> tuple[dict[str, tuple[TrainerState, Arrays]], float]:
        """What each trainer saved, and the seconds that the run had taken."""
        if not self.path.exists():
            return {}, 0
        header, arrays = archive.read(self.path, _KIND)
        if header["identity"] != self.run_hash:
            raise UsageError(
                f"{self.path} is from a run with other data or settings. "
                "Repeat that run to finish it, delete the file, or choose another -o."
            )
        saved = {
            name: (TrainerState(**state), archive.without_prefix(name, arrays))
            for name, state in header["records"].items()
        }
        return saved, header["seconds"]


def fit(
    trainers: list[Trainer],
    started: float,
    budget: float,
    reserved_validations: float,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Runs the trainers until they are done, or until `budget` seconds after `started`.

    It leaves enough of the budget for `reserved_validations` more validations of each model.
    """

    def elapsed() -> float:
        return time.monotonic() - started

    def would_overrun(state: TrainerState) -> bool:
        reserve = (
            t.state.check_seconds * (reserved_validations + (not t.is_done)) for t in trainers
        )
        return state.rounds > 0 and elapsed() + state.seconds / state.rounds + sum(reserve) > budget

    next_save = elapsed() + SECONDS_BETWEEN_CHECKPOINTS
    with progress.share("Training") as show, progress.progress_bars(False):
        while active := [trainer for trainer in trainers if not trainer.is_done]:
            trainer = min(active, key=lambda each: each.weighted_seconds)
            if would_overrun(trainer.state):
                break
            trainer.fit_round()
            epochs_done = min(each.state.epochs / each.max_epochs for each in active)
            mrrs = ", ".join(f"{each.name} {each.state.mrr:.3f}" for each in trainers)
            show(max(elapsed() / budget, epochs_done), f"MRR: {mrrs}")
            if checkpoint and (before := elapsed()) > next_save:
                checkpoint.save(trainers, before)
                # Saving takes at most 2% of the time.
                next_save = elapsed() + max(SECONDS_BETWEEN_CHECKPOINTS, 50 * (elapsed() - before))
        for trainer in trainers:
            trainer.validate()
