"""The training loop: AdamW on batches of similar length, with a time budget and checkpoints."""

import math
import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kgneg import progress
from kgneg.comet.neural import scratch
from kgneg.comet.neural.model import CometModel
from kgneg.errors import SourceError, UsageError
from kgneg.files import Drafts

SECONDS_BETWEEN_CHECKPOINTS = 30.0
_WARM_UP_SHARE, _WEIGHT_DECAY, _BATCHES_SORTED_TOGETHER = 0.04, 0.01, 50


@dataclass(frozen=True)
class Schedule:
    epochs: float
    seconds: float
    """The learning rate reaches zero when the epochs or the seconds run out."""
    batch_size: int
    learning_rate: float
    seed: int


def fit(
    comet: CometModel,
    examples: list[tuple[list[int], list[int]]],
    schedule: Schedule,
    checkpoint: Path,
    run_hash: str,
) -> list[str]:
    """Returns notes. A step's batch and dropout depend on the seed and the step alone."""
    network, notes = comet.network.train(), []
    optimiser = torch.optim.AdamW(
        scratch.parameter_groups(network), weight_decay=_WEIGHT_DECAY, betas=(0.9, 0.98), fused=True
    )
    step, started, mean_loss = 0, time.monotonic(), 0.0
    if checkpoint.exists():
        saved = _load_checkpoint(checkpoint, run_hash)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        step, started, mean_loss = saved["step"], started - saved["seconds"], saved["loss"]
        notes.append(f"Resumed from {checkpoint}, at step {step:,}.")
    lengths = np.array([len(inputs) + len(labels) for inputs, labels in examples])
    batches: list[np.ndarray] = []
    steps_per_epoch = math.ceil(len(examples) / schedule.batch_size)
    steps = math.ceil(schedule.epochs * steps_per_epoch)
    next_save = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    use_bfloat16 = _has_bfloat16(network.device)

    with progress.share("Training") as show:
        while (done := max(step / steps, (time.monotonic() - started) / schedule.seconds)) < 1:
            if not batches or not step % steps_per_epoch:
                rng = np.random.default_rng([schedule.seed, step // steps_per_epoch])
                batches = _batches(lengths, schedule.batch_size, rng)
            # Linear warm-up, and then linear decay.
            factor = min((done + 1 / steps) / _WARM_UP_SHARE, 1 - done)
            for group in optimiser.param_groups:
                group["lr"] = group["scale"] * schedule.learning_rate * factor
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            batch = comet.batch([examples[at] for at in batches[step % steps_per_epoch]])
            with torch.autocast(network.device.type, torch.bfloat16, use_bfloat16):
                loss = network(**batch, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            step += 1
            mean_loss += (loss.item() - mean_loss) / min(step, 50)
            if not math.isfinite(mean_loss):
                raise UsageError("The loss is no longer a number. Lower --learning-rate.")
            show(done, f"epoch {step / steps_per_epoch:.1f}, loss {mean_loss:.3f}")
            if (now := time.monotonic()) > next_save:
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                state |= {"identity": run_hash, "step": step, "seconds": now - started}
                with Drafts() as drafts, drafts.open(checkpoint) as file:
                    torch.save(state | {"loss": mean_loss}, file)
                next_save = time.monotonic() + max(
                    SECONDS_BETWEEN_CHECKPOINTS, 30 * (time.monotonic() - now)
                )
    network.eval()
    took = time.monotonic() - started
    return [
        *notes,
        f"Trained for {step / steps_per_epoch:.3g} epochs in {took:.0f} s "
        f"on {network.device.type}. The loss is {mean_loss:.3f}.",
    ]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(
        capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    )


def _batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Shuffled batches of indices, sorted by length within pools so that little is padding."""
    order = rng.permutation(len(lengths))
    pool = np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)
    batches = np.split(order[np.lexsort((lengths[order], pool))], range(size, len(order), size))
    return [batches[at] for at in rng.permutation(len(batches))]


def _load_checkpoint(checkpoint: Path, run_hash: str) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = torch.load(checkpoint, "cpu", weights_only=True)
        is_this_run = saved["identity"] == run_hash
    except (OSError, RuntimeError, KeyError, EOFError, pickle.UnpicklingError) as error:
        raise SourceError(f"{checkpoint} is damaged. Delete it to start again.") from error
    if not is_this_run:
        raise UsageError(
            f"{checkpoint} is from a run with other data or settings. "
            "Repeat that run to finish it, delete the file, or choose another -o."
        )
    return saved
