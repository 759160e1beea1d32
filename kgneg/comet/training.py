"""`train`: fine-tunes a model on the graph, or trains a small one from scratch."""

import math
from pathlib import Path
from typing import Literal, Unpack, get_args

from kgneg import checks
from kgneg.comet.generation import import_neural
from kgneg.comet.graph import Commonsense, GraphLike
from kgneg.errors import SourceError, UsageError
from kgneg.options import FINE_TUNING, FROM_SCRATCH, PUBLISHED_BASE, Architecture, File, ReadOptions
from kgneg.outputs import targets


def train(
    graph: GraphLike,
    output: File,
    *,
    model: File | None = None,
    from_scratch: Architecture | None = None,
    epochs: float | None = None,
    minutes: float | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    max_length: int = 128,
    hold_out: Literal["test", "valid", "none"] = "test",
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> list[str]:
    """Writes a folder that transformers can load, and returns notes. It uses a GPU if there is one.

    `model` is the base: a folder, or a name on the hub. The same call resumes if interrupted.
    """
    if model is not None and from_scratch:
        raise UsageError("Give either --model or --from-scratch.")
    if from_scratch:
        checks.choice("architecture", from_scratch, get_args(Architecture))
    checks.choice("split to hold out", hold_out, ("test", "valid", "none"))
    for flag, value in (
        ("--epochs", epochs),
        ("--minutes", minutes),
        ("--learning-rate", learning_rate),
    ):
        checks.positive(flag, value)
    checks.count("--batch-size", 1 if batch_size is None else batch_size)
    checks.count("--max-length", max_length)
    checks.seed(seed)
    folder = _checked_output(Path(output))

    full = Commonsense.of(graph, segmented=True, **options)
    used = full if hold_out == "none" else full.split(hold_out)[0]
    if not used.triples:
        raise SourceError("The graph has no tails to train on. Give one whose lists are not empty.")
    defaults, training = FROM_SCRATCH if from_scratch else FINE_TUNING, import_neural("training")
    schedule = training.Schedule(
        epochs or defaults["epochs"], 60 * (minutes or math.inf),
        batch_size or defaults["batch_size"], learning_rate or defaults["learning_rate"], seed,
    )  # fmt: skip
    base = None if from_scratch else model or PUBLISHED_BASE
    comet, notes = training.prepare_model(used.triples, full.is_segmented, base, from_scratch, seed)
    held = len(full.events) - len(used.events)
    summary = f"Used {len(used.triples):,} triples, and held out {held:,} heads (--hold-out)."
    notes += training.train_and_save(folder, comet, used.triples, schedule, max_length)
    return [summary, *notes]


def _checked_output(folder: Path) -> Path:
    folder = folder.resolve()
    if folder.is_file() or (
        folder.is_dir() and any(folder.iterdir()) and not _holds_kgneg_model(folder)
    ):
        raise UsageError(
            f"{folder} holds something other than a model from kgneg. Choose another -o."
        )
    targets.check_writable(folder.with_name(f"{folder.name}.checkpoint"), ())
    return folder


def _holds_kgneg_model(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and b'"kgneg"' in config.read_bytes()
