"""Outputs as folders of parts. The folders take their names together, once all are whole."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kgneg import files
from kgneg.errors import UsageError
from kgneg.outputs import targets


def name(number: int, folder: Path) -> str:
    """
    >>> name(3, Path("out.tsv.gz"))
    'part-00003.tsv.gz'
    """
    return f"part-{number:05}" + "".join(
        folder.suffixes[-2 if folder.suffix.lower() == ".gz" else -1 :]
    )


@contextmanager
def drafts(folders: Sequence[Path], inputs: Sequence[Path]) -> Iterator[list[Path]]:
    """Yields an empty folder for each. If the block ends well, they replace the `folders`."""
    resolved = [folder.resolve() for folder in folders]
    for target in resolved:
        _check_replaceable(target, inputs)
    with ExitStack() as stack:
        found = []
        for target in resolved:
            with files.explained(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                found.append(stack.enter_context(files.scratch_folder(target.parent)) / "new")
                found[-1].mkdir()
        yield found
        for draft, target in zip(found, resolved, strict=True):
            with files.explained(target):
                for left_by_a_dead_worker in draft.glob(".*"):
                    shutil.rmtree(left_by_a_dead_worker)
                if target.exists():
                    target.rename(draft.with_name("old"))
                draft.rename(target)


def _check_replaceable(target: Path, inputs: Sequence[Path]) -> None:
    targets.refuse_overwriting(target, ())
    if any(each.resolve().is_relative_to(target) for each in inputs):
        raise UsageError(f"{target} is an input. Write the result to another folder.")
    names = [each.name for each in target.iterdir()] if target.is_dir() else [""] * target.exists()
    if not all(re.match(r"part-\d{5}\.", name) for name in names):
        raise UsageError(
            f"{target} exists, and is not a folder of parts. Remove it, or choose another name."
        )
