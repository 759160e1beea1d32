"""The steps of a run, in order."""

from collections.abc import Sequence
from typing import cast

from kgneg.api.study import Study
from kgneg.graph.facts import Facts
from kgneg.options import InferOptions, ReadOptions
from kgneg.sources.reading import Reading, Source


def read_facts(source: "Source | Sequence[Source]", options: ReadOptions) -> tuple[Facts, Reading]:
    """The facts that inference would see, and how they were read."""
    study = Study.of(source, cast("InferOptions", options))
    return study.engine.facts, study.reading
