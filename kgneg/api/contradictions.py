"""The negations in a store that its facts now contradict."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kgneg.api.negations import Negation
from kgneg.outputs.rows import Rows, labelled, with_condition
from kgneg.store.tables import Tables
from kgneg.text.layout import aligned
from kgneg.text.wording import sentences


@dataclass(frozen=True, slots=True, kw_only=True)
class Contradiction(Negation):
    run: str
    """The id of the run that found it."""


class Contradictions(Rows[Contradiction]):
    row_type = Contradiction

    def __init__(self, tables: Tables, inputs: Sequence[Path] = ()) -> None:
        found = tables.contradicted
        super().__init__(found.ranked().with_columns(found.negations["run"]), inputs=inputs)

    def __repr__(self) -> str:
        if not self:
            return "The facts contradict no negation."
        rows = labelled(with_condition(self._frame))
        rows = rows.select("entity", sentences.claims(rows), "run")
        return aligned([["entity", "no longer true", "run"], *map(list, rows.rows())], range(3))
