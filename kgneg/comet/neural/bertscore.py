"""BERTScore (Zhang et al., 2020): F1 of the greedy matching of two texts' token vectors."""

from collections.abc import Sequence

import torch

from kgneg import progress
from kgneg.comet.neural import loading
from kgneg.options import BERT, File
from kgneg.text import japanese

_LAYERS = {BERT.rpartition("/")[2]: 9}
"""The layer that the metric's authors chose. For another model, it is the last."""
_BATCH_SIZE = 128


def scores(
    outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]], name: File
) -> list[float]:
    """For each system's outputs, the mean of the best F1 against any reference, from 0 to 100."""
    tokenizer = loading.tokenizer(name)
    network = loading.encoder(name, _LAYERS.get(str(name).rpartition("/")[2]))
    texts = sorted(
        {japanese.joined(text) for each in (*outputs, *references) for text in each},
        key=lambda t: (len(t), t),
    )
    vectors: dict[str, torch.Tensor] = {}
    with progress.step("Embedding", "texts", len(texts)) as advance, torch.inference_mode():
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = texts[start : start + _BATCH_SIZE]
            inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt").to(
                network.device
            )
            states = torch.nn.functional.normalize(
                network(**inputs).last_hidden_state, dim=-1
            ).cpu()
            vectors |= {
                text: rows[mask.cpu() > 0]
                for text, rows, mask in zip(batch, states, inputs["attention_mask"], strict=True)
            }
            advance(len(batch))

    def f1(output: str, reference: str) -> float:
        cosines = vectors[japanese.joined(output)] @ vectors[japanese.joined(reference)].T
        if min(cosines.shape) <= 2:
            return 0.0
        # The start and end tokens can be matched, and need no match of their own.
        precision, recall = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
        return float(2 * precision * recall / (precision + recall))

    def best_f1(output: str, true_tails: Sequence[str]) -> float:
        return max(f1(output, tail) for tail in true_tails)

    return [100 * sum(map(best_f1, system, references)) / len(system) for system in outputs]
