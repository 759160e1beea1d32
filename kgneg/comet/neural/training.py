"""Makes or loads a network, fits it to the graph's triples, and writes its folder."""

import hashlib
import shutil
from pathlib import Path

import torch
from safetensors import SafetensorError

from kgneg.comet import prompts
from kgneg.comet.neural import loading, scratch
from kgneg.comet.neural.model import FORMAT_VERSION, CometModel, check_coverage, event_hash
from kgneg.comet.neural.trainer import Schedule, fit
from kgneg.errors import OutputError, UsageError
from kgneg.files import scratch_folder
from kgneg.options import RELATIONS, Architecture, File
from kgneg.text import japanese

_TOKENIZER_FILES = (loading.SENTENCEPIECE_FILE, "tokenizer.json", "added_tokens.json")


def prepare_model(
    triples: list[tuple[str, str, str]],
    is_segmented: bool,
    base: File | None,
    architecture: Architecture,
    seed: int,
) -> tuple[CometModel, list[str]]:
    """With no `base`, the network and its tokenizer are new."""
    torch.manual_seed(seed)
    texts = [text for event, _, tail in triples for text in (event, tail)]
    if base is None:
        prefixes = [prompts.PROMPTS[relation] for _, relation, _ in triples if architecture == "t5"]
        tokenizer = scratch.new_tokenizer(list(map(japanese.normal, texts + prefixes)))
    else:
        tokenizer = loading.tokenizer(base)
    notes = check_coverage(tokenizer, texts)
    if base is None:
        network = scratch.new_network(architecture, tokenizer)
    else:
        network = loading.language_model(base)
    if tokenizer.eos_token_id is None:
        raise UsageError(f"{base} has no end token. Choose a model such as GPT-2 or T5.")
    if network.config.is_encoder_decoder:
        check_coverage(tokenizer, list(prompts.PROMPTS.values()))
    else:
        tokenizer.add_special_tokens(
            {"extra_special_tokens": list(RELATIONS)}, replace_extra_special_tokens=False
        )
        if len(tokenizer) > network.get_input_embeddings().num_embeddings:
            network.resize_token_embeddings(len(tokenizer), mean_resizing=base is not None)
    return CometModel(network.to(loading.device()), tokenizer, is_segmented), notes


def train_and_save(
    folder: Path,
    comet: CometModel,
    triples: list[tuple[str, str, str]],
    schedule: Schedule,
    max_length: int,
) -> list[str]:
    limit = min(max_length, getattr(comet.network.config, "max_position_embeddings", max_length))
    examples = [each for each in comet.examples(triples) if max(map(len, each)) <= limit]
    if not examples:
        raise UsageError(f"Every triple has over {limit} tokens. Raise --max-length.")
    notes = []
    if left_out := len(triples) - len(examples):
        notes.append(f"Left out {left_out:,} triples of over {limit} tokens (--max-length).")
    checkpoint = folder.with_name(f"{folder.name}.checkpoint")
    run = f"{examples}{schedule}{comet.network.config.name_or_path}{comet.network}"
    run_hash = hashlib.sha256(run.encode()).hexdigest()
    notes += fit(comet, examples, schedule, checkpoint, run_hash)
    comet.network.config.kgneg = {
        "version": FORMAT_VERSION,
        "is_segmented": comet.is_segmented,
        "heads": sorted({event_hash(event) for event, _, _ in triples}),
    }
    _save(comet, folder)
    checkpoint.unlink(missing_ok=True)
    return notes


def _save(comet: CometModel, folder: Path) -> None:
    """Replaces the folder by a rename, so it never holds a mix of two models."""
    try:
        with scratch_folder(folder.parent) as temporary:
            new, old = temporary / "new", temporary / "old"
            comet.network.save_pretrained(new)
            comet.tokenizer.save_pretrained(new)
            if folder.exists():  # the user's own files in it are kept
                replaced = [*_TOKENIZER_FILES, *(path.name for path in new.iterdir())]
                shutil.copytree(
                    folder,
                    new,
                    dirs_exist_ok=True,
                    ignore=lambda at, _: replaced * (Path(at) == folder),
                )
                folder.rename(old)
            new.rename(folder)
    except (OSError, SafetensorError) as error:
        raise OutputError(
            f"Cannot write {folder}: {error}. Fix that, and run the same command again."
        ) from error
