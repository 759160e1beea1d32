"""A COMET model: a causal or a sequence-to-sequence transformer that writes an event's tails."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from kgneg import progress
from kgneg.comet import prompts
from kgneg.comet.generators import GenerationQuery, ScoredTails, without_paraphrases
from kgneg.comet.neural import loading
from kgneg.errors import SourceError, UsageError, some
from kgneg.options import RELATIONS, File
from kgneg.text import japanese

FORMAT_VERSION = 1
IGNORE_INDEX = -100
_MAX_LOSSY_SHARE = 0.01
"""The share of the graph's texts that may change when they are encoded and decoded."""
_MAX_NEW_TOKENS = 48


@dataclass(frozen=True)
class Decoding:
    beams: int | None = None
    sample: bool = False
    temperature: float = 1.0
    top_p: float = 0.9
    seed: int = 0
    batch_size: int = 16


@dataclass
class CometModel:
    network: Any
    tokenizer: Any
    is_segmented: bool
    decoding: Decoding = Decoding()

    @classmethod
    def load(cls, name: File, decoding: Decoding) -> "CometModel":
        network, tokenizer = loading.language_model(name), loading.tokenizer(name)
        is_causal = not network.config.is_encoder_decoder
        metadata = getattr(network.config, "kgneg", {})
        if metadata.get("version", 0) > FORMAT_VERSION:
            raise SourceError(
                f"{name} has format {metadata['version']}, and this kgneg reads {FORMAT_VERSION}. "
                "Upgrade kgneg."
            )
        if is_causal and set(RELATIONS) - tokenizer.get_vocab().keys():
            raise UsageError(
                f"{name} has no relation tokens. Fine-tune it first, with kgneg comet train."
            )
        # Of the published models, the causal ones read segmented text.
        return cls(network.eval(), tokenizer, metadata.get("is_segmented", is_causal), decoding)

    @property
    def is_causal(self) -> bool:
        return not self.network.config.is_encoder_decoder

    @property
    def pad_id(self) -> int:
        return int(self.tokenizer.eos_token_id if self.is_causal else self.tokenizer.pad_token_id)

    def seen(self, events: Sequence[str]) -> int:
        """How many of these events it is known to have been trained on."""
        heads = set(getattr(self.network.config, "kgneg", {}).get("heads", ()))
        return sum(event_hash(event) in heads for event in events)

    def prompts(self, queries: Sequence[GenerationQuery]) -> list[list[int]]:
        events = [prompts.format_event(event, self.is_segmented) for event, _ in queries]
        if self.is_causal:
            tokens = self.tokenizer.convert_tokens_to_ids([relation for _, relation in queries])
            return [
                [*ids, token]
                for ids, token in zip(encode(self.tokenizer, events), tokens, strict=True)
            ]
        return self._encode_with_eos(
            [prompts.PROMPTS[r] + event for event, (_, r) in zip(events, queries, strict=True)]
        )

    def examples(
        self, triples: Sequence[tuple[str, str, str]]
    ) -> list[tuple[list[int], list[int]]]:
        """Each triple's input and labels. Only the tail's tokens and its end carry loss."""
        prompt_ids = self.prompts([(event, relation) for event, relation, _ in triples])
        tails = self._encode_with_eos([japanese.normal(tail) for *_, tail in triples])
        pairs = list(zip(prompt_ids, tails, strict=True))
        if self.is_causal:
            return [(p + tail, [IGNORE_INDEX] * len(p) + tail) for p, tail in pairs]
        return pairs

    def batch(self, examples: Sequence[tuple[list[int], list[int]]]) -> dict[str, torch.Tensor]:
        inputs, labels = zip(*examples, strict=True)
        return self._inputs(inputs, "right") | {
            "labels": self._padded(labels, IGNORE_INDEX, "right")
        }

    def answer(self, queries: Sequence[GenerationQuery], k: int) -> list[ScoredTails]:
        """A tail's score is its log-probability."""
        prompt_ids, size = self.prompts(queries), self.decoding.batch_size
        max_prompt = getattr(self.network.config, "max_position_embeddings", 512) - _MAX_NEW_TOKENS
        if max(map(len, prompt_ids)) > max_prompt:
            raise UsageError(
                f"An event has over {max_prompt} tokens, the most for this model. Shorten it."
            )
        order = sorted(range(len(prompt_ids)), key=lambda at: len(prompt_ids[at]))
        answers: dict[int, ScoredTails] = {}
        torch.manual_seed(self.decoding.seed)
        with (
            progress.step("Generating", "questions", len(prompt_ids)) as advance,
            torch.inference_mode(),
        ):
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                answers.update(
                    zip(batch, self._generate([prompt_ids[at] for at in batch], k), strict=True)
                )
                advance(len(batch))
        return [answers[at] for at in range(len(prompt_ids))]

    def _generate(self, prompt_ids: list[list[int]], k: int) -> list[ScoredTails]:
        decoding = self.decoding
        inputs = self._inputs(prompt_ids, "left" if self.is_causal else "right")
        # Some will be paraphrases of others, so there are more than k.
        count = 2 * k if decoding.sample else decoding.beams or max(2 * k, 4)
        method: dict[str, Any] = {"do_sample": False, "num_beams": count, "length_penalty": 0.0}
        if decoding.sample:
            method = {"do_sample": True, "num_beams": 1, "top_k": 0}
            method |= {"temperature": decoding.temperature, "top_p": decoding.top_p}
        end = self.tokenizer.eos_token_id
        suppressed = [token for token in self.tokenizer.all_special_ids if token != end]
        output = self.network.generate(
            **inputs, **method, num_return_sequences=count, suppress_tokens=suppressed or None,
            min_new_tokens=1, max_new_tokens=_MAX_NEW_TOKENS,
            pad_token_id=self.pad_id, eos_token_id=end,
            output_logits=True, output_scores=not decoding.sample, return_dict_in_generate=True,
        )  # fmt: skip
        tokens = output.sequences[:, inputs["input_ids"].shape[1] if self.is_causal else 1 :]
        scores = getattr(output, "sequences_scores", None)
        if scores is None:
            steps = self.network.compute_transition_scores(
                output.sequences, output.logits, normalize_logits=True
            )
            is_end = tokens == end
            scores = steps.masked_fill(is_end.cumsum(1) > is_end, 0).sum(1)
        texts = map(japanese.normal, decode(self.tokenizer, tokens.tolist()))
        found = list(zip(texts, scores.tolist(), strict=True))
        groups = (found[at : at + count] for at in range(0, len(found), count))
        return [
            without_paraphrases(sorted(group, key=lambda each: -each[1]), k) for group in groups
        ]

    def _encode_with_eos(self, texts: list[str]) -> list[list[int]]:
        return [[*ids, self.tokenizer.eos_token_id] for ids in encode(self.tokenizer, texts)]

    def _inputs(self, rows: Sequence[list[int]], side: str) -> dict[str, torch.Tensor]:
        mask = self._padded([[1] * len(row) for row in rows], 0, side)
        return {"input_ids": self._padded(rows, self.pad_id, side), "attention_mask": mask}

    def _padded(self, rows: Sequence[list[int]], pad_id: int, side: str) -> torch.Tensor:
        width = max(map(len, rows))
        fills = ([pad_id] * (width - len(row)) for row in rows)
        padded = [
            fill + row if side == "left" else row + fill
            for fill, row in zip(fills, rows, strict=True)
        ]
        return torch.tensor(padded, device=self.network.device)


def event_hash(event: str) -> int:
    return zlib.crc32(japanese.joined(event).encode())


def encode(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """A special token that is spelled out in a text is encoded as plain text."""
    ids: list[list[int]] = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)[
        "input_ids"
    ]
    return ids


def decode(tokenizer: Any, ids: list[list[int]]) -> list[str]:
    texts: list[str] = tokenizer.batch_decode(
        ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    return texts


def _letters(text: str) -> str:
    return "".join(text.split()).casefold()


def check_coverage(tokenizer: Any, texts: list[str]) -> list[str]:
    """Refuses a tokenizer that cannot represent the texts. Returns a note if only a few fail."""
    texts = list(dict.fromkeys(map(japanese.normal, texts)))
    pairs = zip(texts, decode(tokenizer, encode(tokenizer, texts)), strict=True)
    lost = [text for text, back in pairs if _letters(text) != _letters(japanese.normal(back))]
    share = f"{len(lost):,} of {len(texts):,} texts"
    summary = f"The tokenizer cannot represent {share}, such as {some(lost, 2)}."
    if len(lost) > _MAX_LOSSY_SHARE * len(texts):
        raise UsageError(
            f"{summary} Choose a model for that language, or train one with --from-scratch."
        )
    return [summary] if lost else []
