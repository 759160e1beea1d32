"""Chooses and fits the model of gaps that suits a source."""

from kgneg.graph.facts import Facts
from kgneg.inference.confidence.linked import LinkedGapModel, Links
from kgneg.inference.confidence.model import Coverage, GapModel
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampled import SampledGapModel


def fit(facts: Facts, profiles: Profiles, coverage: Coverage, links: Links | None) -> GapModel:
    if links and coverage.completeness < 1:
        return LinkedGapModel(profiles, coverage, links)
    if coverage.has_sampled_cells:
        return SampledGapModel(profiles, coverage, facts)
    return GapModel(profiles, coverage)
