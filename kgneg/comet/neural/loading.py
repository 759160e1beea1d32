"""Models and tokenizers from a hub or a folder, with errors that name the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import torch
import transformers
from safetensors import SafetensorError
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from kgneg.errors import SourceError, UsageError
from kgneg.options import File

SENTENCEPIECE_FILE = "spiece.model"

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class T5Tokenizer(transformers.SentencePieceBackend):  # type: ignore[misc]
    """Tokenises with SentencePiece itself, as the class of this name did in transformers 4.

    transformers 5 converts the file instead, and loses byte fallback or the algorithm. A saved
    folder records this class's name, so it is one that transformers knows.
    """

    vocab_files_names: ClassVar = {"vocab_file": SENTENCEPIECE_FILE}

    def __init__(self, **settings: Any) -> None:
        defaults = {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
        super().__init__(**defaults | settings | {"legacy": True, "special_tokens_pattern": "eos"})

    def _convert_id_to_token(self, index: int) -> str:
        """A network may have more outputs than its vocabulary has pieces."""
        return str(self.sp_model.id_to_piece(index)) if index < self.vocab_size else ""

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return str(self.sp_model.decode_pieces(tokens)) if tokens else ""


def tokenizer(name: File) -> Any:
    with _explained(name):
        config = transformers.AutoConfig.from_pretrained(name)
        kind = get_tokenizer_config(name).get("tokenizer_class")
        kind = kind or getattr(config, "tokenizer_class", None) or config.model_type
        if kind.lower().startswith(("t5", "mt5", "reformer")):
            with suppress(OSError):  # it has no such file
                transformers.utils.cached_file(name, SENTENCEPIECE_FILE)
                return T5Tokenizer.from_pretrained(name)
        return transformers.AutoTokenizer.from_pretrained(name)


def language_model(name: File) -> Any:
    with _explained(name):
        is_pair = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = transformers.AutoModelForSeq2SeqLM if is_pair else transformers.AutoModelForCausalLM
        return kind.from_pretrained(name, dtype=torch.float32).to(device())


def encoder(name: File, layers: int | None) -> Any:
    with _explained(name):
        cut = {"num_hidden_layers": layers} if layers else {}
        return transformers.AutoModel.from_pretrained(name, **cut).to(device())


@contextmanager
def _explained(name: File) -> Iterator[None]:
    if not Path(name).is_dir() and (Path(name).exists() or str(name).startswith((".", "/", "~"))):
        raise UsageError(f"{name} is not a folder. Give a model's folder, or its name on the hub.")
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        cause = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:200]
        raise SourceError(
            f"Cannot load the model {name}: {cause}. Check the name and network, or use a folder."
        ) from error
