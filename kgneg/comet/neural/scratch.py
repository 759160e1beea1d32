"""A small GPT-2 or T5 with its own tokenizer, to train from scratch on a CPU."""

import json
from typing import Any

import tokenizers
import transformers

from kgneg.options import Architecture

_VOCABULARY, WIDTH, _LAYERS, _HEADS = 4_000, 256, 3, 4
_PAD, _END = "<pad>", "</s>"


def new_tokenizer(texts: list[str]) -> Any:
    """Byte-pair encoding over characters, with byte fallback for unseen ones."""
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(256)]
    plain = tokenizers.Tokenizer(tokenizers.models.BPE())
    plain.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=_VOCABULARY,
        min_frequency=3,
        special_tokens=[_PAD, _END, *byte_tokens],
        show_progress=False,
    )
    plain.train_from_iterator(texts, trainer)
    merges = [tuple(pair) for pair in json.loads(plain.to_str())["model"]["merges"]]

    # The bytes are in the vocabulary, but are not special tokens.
    with_bytes = tokenizers.Tokenizer(
        tokenizers.models.BPE(plain.get_vocab(), merges, byte_fallback=True)
    )
    with_bytes.pre_tokenizer = plain.pre_tokenizer
    with_bytes.decoder = tokenizers.decoders.Sequence(
        [tokenizers.decoders.ByteFallback(), tokenizers.decoders.Metaspace()]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=with_bytes, pad_token=_PAD, eos_token=_END
    )


def new_network(architecture: Architecture, tokenizer: Any) -> Any:
    shared = {
        "vocab_size": len(tokenizer),
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    if architecture == "gpt2":
        return transformers.GPT2LMHeadModel(
            transformers.GPT2Config(
                n_embd=WIDTH, n_layer=_LAYERS, n_head=_HEADS, n_inner=2 * WIDTH, n_positions=256,
                activation_function="gelu", resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0,
                bos_token_id=tokenizer.eos_token_id, **shared,
            )
        )  # fmt: skip
    network = transformers.T5ForConditionalGeneration(
        transformers.T5Config(
            d_model=WIDTH, d_kv=WIDTH // _HEADS, d_ff=2 * WIDTH, num_heads=_HEADS,
            num_layers=_LAYERS - 1, dropout_rate=0.0,
            decoder_start_token_id=tokenizer.pad_token_id, **shared,
        )
    )  # fmt: skip
    # With zero output projections, the encoder starts as the identity, and its input is not lost.
    for name, weights in network.encoder.named_parameters():
        if name.endswith("o.weight"):
            weights.data.zero_()
    return network


def parameter_groups(network: Any) -> list[dict[str, Any]]:
    """Each group's `scale` multiplies the learning rate.

    T5's initial weights differ a hundredfold in size. With one rate, it learns to ignore its input.
    """
    if network.config.name_or_path or not network.config.is_encoder_decoder:
        return [{"params": network.parameters(), "scale": 1.0}]

    def scale(name: str) -> float:
        by_size = 30 if "shared" in name or "bias" in name else 0.12 if ".q." in name else 1
        return by_size * (0.1 if name.startswith("encoder") else 1)

    return [{"params": [each], "scale": scale(name)} for name, each in network.named_parameters()]
