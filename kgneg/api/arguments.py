"""From the public functions' keyword arguments to a run's settings."""

from collections.abc import Sequence
from dataclasses import replace

from kgneg.options import File, InferOptions, Kind
from kgneg.pipeline.settings import Settings


def settings_of(
    options: InferOptions,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    properties: str | Sequence[str] | None = None,
) -> Settings:
    """Opens a link model's file, since the pipeline imports no optional part."""
    settings = Settings.of(options, kind, entities, select, properties)
    if settings.confidence.link_model is None:
        return settings
    from kgneg import link

    model = link.load(settings.confidence.link_model)  # type: ignore[arg-type]
    return replace(settings, confidence=replace(settings.confidence, link_model=model))
