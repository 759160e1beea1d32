"""The engine behind a stored run, made again from the store's facts to explain its negations."""

from dataclasses import replace
from typing import Any

from kgneg.errors import UsageError
from kgneg.graph.provenance import Run
from kgneg.inference.engine import Engine
from kgneg.pipeline.run import prepare
from kgneg.pipeline.settings import Settings
from kgneg.store.folder import State

_OPTIONS_OF_CONFIDENCE = ("completeness", "entity_class")


def stored_engine(state: State, run: Run) -> Engine:
    """It has today's facts and the run's kinds of statement, but not its peers."""
    options: Any = {name: run.method.get(name) for name in _OPTIONS_OF_CONFIDENCE}
    source: Any = state
    try:
        engine = prepare(source, Settings.of(options)).engine
    except UsageError:  # the options name a property or a class that the facts no longer have
        engine = prepare(source, Settings.of({})).engine
    return replace(engine, kinds=run.method.get("kind", engine.kinds))
