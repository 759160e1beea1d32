"""A plain language model on this machine, which continues few-shot prompts."""

import torch

from kgneg.comet.neural import loading
from kgneg.comet.neural.model import check_coverage, decode
from kgneg.errors import UsageError
from kgneg.options import File

_MAX_NEW_TOKENS = 48


class LocalCompleter:
    def __init__(self, name: File, temperature: float, seed: int, texts: list[str]) -> None:
        self._tokenizer = loading.tokenizer(name)
        check_coverage(self._tokenizer, texts)
        self._network, self._temperature = loading.language_model(name).eval(), temperature
        self._is_causal = not self._network.config.is_encoder_decoder
        self._tokenizer.padding_side = "left" if self._is_causal else "right"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        torch.manual_seed(seed)

    def complete(self, prompts: list[str]) -> list[str]:
        tokenizer, network = self._tokenizer, self._network
        inputs = tokenizer(
            prompts,
            padding=True,
            add_special_tokens=not self._is_causal,
            return_tensors="pt",
            return_token_type_ids=False,
        )
        length = inputs["input_ids"].shape[1]
        if length + _MAX_NEW_TOKENS > getattr(network.config, "max_position_embeddings", 1 << 20):
            raise UsageError(
                f"A prompt has {length:,} tokens, too many for this model. Lower --shots."
            )
        generated = network.generate(
            **inputs.to(network.device), do_sample=True, temperature=self._temperature, top_p=0.9,
            max_new_tokens=_MAX_NEW_TOKENS, pad_token_id=tokenizer.pad_token_id,
        )[:, length if self._is_causal else 1 :].tolist()  # fmt: skip
        texts = decode(tokenizer, generated)
        return [
            text + "\n" * (tokenizer.eos_token_id in ids)
            for text, ids in zip(texts, generated, strict=True)
        ]
