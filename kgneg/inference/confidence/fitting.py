"""Chooses and fits the model of gaps that suits a source."""

from kgneg.graph.facts import Facts
from kgneg.inference.confidence.learned import LearnedGapModel
from kgneg.inference.confidence.linked import Links
from kgneg.inference.confidence.model import Coverage, GapModel
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.reviewed import ReviewedGapModel
from kgneg.inference.confidence.sampled import SampledGapModel


def fit(facts: Facts, profiles: Profiles, coverage: Coverage, links: Links | None) -> GapModel:
    if (coverage.declared(profiles.properties) == 1).all():
        return GapModel(profiles, coverage)
    model: GapModel
    if coverage.has_sampled_cells and not links:
        model = SampledGapModel(facts, profiles, coverage)
    else:
        model = LearnedGapModel(facts, profiles, coverage, links)
    return (
        ReviewedGapModel(model, coverage) if len(coverage.confirmed + coverage.refuted) else model
    )
