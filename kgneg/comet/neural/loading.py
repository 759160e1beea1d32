"""Models and tokenizers from a hub or a folder, with errors that name the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from kgneg.errors import SourceError, UsageError
from kgneg.options import File

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def tokenizer(name: File) -> Any:
    with _explained(name):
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
