"""A result in rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar, overload

import polars as pl

from kgneg.errors import import_extra
from kgneg.options import File, Model
from kgneg.outputs import models, preview, tabular, targets
from kgneg.outputs.publication import TERMS

if TYPE_CHECKING:
    import pandas as pd

Row = TypeVar("Row")


class Rows(Sequence[Row]):
    """A result in rows. It iterates, writes files and converts to a frame."""

    row_type: type[Row]
    formats: ClassVar[Sequence[str]] = targets.TABULAR

    def __init__(
        self,
        frame: pl.DataFrame | Callable[[], pl.DataFrame],
        notes: Sequence[str] = (),
        inputs: Sequence[Path] = (),
    ) -> None:
        """A function makes the frame on first use. `write` never overwrites the `inputs`."""
        self._given, self._inputs = frame, inputs
        self.notes = list(notes)
        """How the sources were read, and anything that was ambiguous."""

    @cached_property
    def _frame(self) -> pl.DataFrame:
        return self._given() if callable(self._given) else self._given

    def __len__(self) -> int:
        return self._frame.height

    def __iter__(self) -> Iterator[Row]:
        return (self.row_type(**row) for row in self._frame.iter_rows(named=True))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        return self.row_type(**self._frame.row(range(len(self))[index], named=True))

    def __repr__(self) -> str:
        return preview.table(labelled(self._frame))

    def _repr_html_(self) -> str:
        return preview.html_table(labelled(self._frame.head(preview.NOTEBOOK_ROWS)), len(self))

    def to_polars(self) -> pl.DataFrame:
        return self._frame.clone()

    def to_pandas(self) -> "pd.DataFrame":
        columns = {column.name: column.to_numpy(writable=True) for column in self._frame}
        frame: pd.DataFrame = import_extra("pandas", "pandas").DataFrame(columns)
        return frame

    @classmethod
    def check_files(
        cls, *files: File, model: Model | None = None, properties: Sequence[str] = ()
    ) -> None:
        """Refuses what `write` would, so that a long run need not end in that."""
        if model:
            models.require_properties(model, properties)
        for file in files:
            models.format_of(file, model) if model else targets.format_of(file, cls.formats)

    def write(self, *files: File) -> None:
        """Writes all the files or none. The extension gives the format; `-` is standard output."""
        forms = [targets.format_of(file, self.formats) for file in files]
        writers = (partial(tabular.write, self._frame, form) for form in forms)
        targets.write(list(zip(files, writers, strict=True)), self._inputs)


def labelled(frame: pl.DataFrame) -> pl.DataFrame:
    """For people: labels in place of names."""
    names = [name for name in TERMS if f"{name}_label" in frame.columns]
    frame = frame.with_columns(pl.coalesce(f"{name}_label", name).alias(name) for name in names)
    return frame.drop(f"{name}_label" for name in names)


def with_condition(frame: pl.DataFrame) -> pl.DataFrame:
    if "condition" in frame.columns:
        return frame
    return frame.with_columns(condition=pl.lit(None, pl.String))
