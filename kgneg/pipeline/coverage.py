"""What is known of how complete the source is, and the estimates for the rest."""

import numpy as np
import polars as pl

from kgneg import resources
from kgneg.graph import arrays, atomic
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts
from kgneg.inference.confidence.model import Coverage
from kgneg.inference.confidence.scorer import PLACES
from kgneg.inference.engine import Engine
from kgneg.pipeline import lookup
from kgneg.pipeline.querying import Queried
from kgneg.pipeline.settings import ConfidenceSettings
from kgneg.sources.reading import Reading

_MOST_PROPERTIES, _CELLS_AT_ONCE = 200, 1_000_000
"""An entity is checked for so many of the commonest properties."""
_MISSING_SHOWN, _LIKELY = 3, 0.2


def declared(
    settings: ConfidenceSettings, reading: Reading, queried: Queried, facts: Facts
) -> tuple[Coverage, list[str]]:
    """What the user or the source says. With it come notes."""
    by_property = {
        number: share
        for name, share in settings.by_property
        for number in lookup.property_numbers(lookup.properties(name, queried), facts).tolist()
    }
    overall, sampled, notes = settings.completeness, atomic.completeness(facts), []
    if sampled:
        overall = overall or sampled
        notes.append(
            f"Each list is taken to hold {overall:.0%} of its true tails (--completeness)."
        )
    elif not overall and all(resources.is_complete(each.sha256) for each in reading.origins):
        overall = 1
        notes.append("The sample declares that it is complete (--completeness).")
    return Coverage(overall, by_property, has_sampled_cells=bool(sampled)), notes


def of_properties(engine: Engine) -> pl.DataFrame:
    """Each property's `completeness`, how many have it `filled`, and the `evidence`."""
    found, terms = engine.model.completeness().filter(pl.col("filled") > 0), engine.facts.properties
    if engine.properties is not None:
        found = found.filter(pl.col("property").is_in(engine.properties.tolist()))
    return found.with_columns(
        pl.col("completeness").round(PLACES),
        property=terms.table["name"].gather(found["property"]),
        property_label=terms.table["label"].gather(found["property"]),
    ).sort("completeness", maintain_order=True)


def of_entities(engine: Engine, entities: Ints) -> pl.DataFrame:
    """Each entity's share of its properties that are recorded, and the likeliest `missing` ones."""
    profiles, facts = engine.profiles, engine.facts
    properties = (
        arrays.order(-profiles.filled)[:_MOST_PROPERTIES]
        if engine.properties is None
        else engine.properties
    )
    expected, likely = [], []
    for batch in arrays.batches(np.full(len(entities), len(properties) + 1), _CELLS_AT_ONCE):
        entity, property_ = (
            np.repeat(entities[batch], len(properties)),
            np.tile(properties, len(entities[batch])),
        )
        gap = engine.model.cell_gaps(entity, property_)
        expected.append(gap.reshape(len(entities[batch]), -1).sum(axis=1))
        likely.append(
            pl.DataFrame({"number": entity, "property": property_, "gap": gap}).filter(
                pl.col("gap") >= _LIKELY
            )
        )

    cells = pl.concat(likely).sort("gap", descending=True, maintain_order=True)
    cells = cells.with_columns(name=facts.properties.shown.gather(cells["property"]))
    listed = pl.format("{} ({}%)", "name", (100 * pl.col("gap")).cast(pl.Int64))
    missing = cells.group_by("number").agg(missing=listed.head(_MISSING_SHOWN).str.join("; "))
    filled = profiles.cells.sizes[entities]
    found = pl.DataFrame(
        {
            "number": entities,
            "entity": facts.nodes.table["name"].gather(entities),
            "completeness": np.round(
                1 - (gaps := np.concatenate(expected)) / np.maximum(filled + gaps, 1), PLACES
            ),
            "filled": filled,
            "entity_label": facts.nodes.table["label"].gather(entities),
        }
    )
    return (
        found.join(missing, on="number", how="left").sort("completeness", "number").drop("number")
    )
