"""The models that `--model` names."""

from kgneg.link import archive
from kgneg.link.core.graph import Graph
from kgneg.link.models.base import Arrays, LinkScorer, TrainableModel
from kgneg.link.models.combined import Combined
from kgneg.link.models.complex import ComplEx
from kgneg.link.models.paths import PathModel, PathModelWithoutPrior
from kgneg.link.models.ptranse import PTransE
from kgneg.link.models.rules import InverseRule
from kgneg.link.models.transe import TransE
from kgneg.link.models.translation import ADD, MUL, RNN

_COMPOSITIONS = {"add": ADD, "mul": MUL, "rnn": RNN}
_TRAINABLE: dict[str, type[TrainableModel]] = {
    "paths": PathModel,
    "paths-no-prior": PathModelWithoutPrior,
    "complex": ComplEx,
    "transe": TransE,
    **{f"ptranse-{name}": PTransE.variant(kind, 2) for name, kind in _COMPOSITIONS.items()},
    **{f"ptranse-{name}-3": PTransE.variant(kind, 3) for name, kind in _COMPOSITIONS.items()},
}
_MEMBERS = {"combined": ("paths", "complex", "transe"), "rules": ()}


def trainable_parts(model: str) -> dict[str, type[TrainableModel]]:
    """The models to train for that name: one, several for an ensemble, or none for `rules`."""
    return {name: _TRAINABLE[name] for name in _MEMBERS.get(model, (model,))}


def scorer(model: str, graph: Graph, arrays: Arrays) -> LinkScorer:
    if model == "rules":
        return InverseRule(graph)
    members = [
        kind(graph, archive.without_prefix(name, arrays))
        for name, kind in trainable_parts(model).items()
    ]
    if model == "combined":
        return Combined(members, archive.without_prefix(model, arrays))
    return members[0]
