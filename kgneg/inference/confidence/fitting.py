"""Chooses and fits the model of gaps that suits a source."""

from kgneg.graph.facts import Facts
from kgneg.inference.confidence.learned import LearnedGapModel
from kgneg.inference.confidence.linked import Links
from kgneg.inference.confidence.model import Coverage, GapModel
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampled import SampledGapModel


def fit(facts: Facts, profiles: Profiles, coverage: Coverage, links: Links | None) -> GapModel:
    if (coverage.declared(profiles.properties) == 1).all():
        return GapModel(profiles, coverage)
    if coverage.has_sampled_cells and not links:
        return SampledGapModel(facts, profiles, coverage)
    return LearnedGapModel(facts, profiles, coverage, links)
