"""Find the negative statements worth knowing in a table or a knowledge graph.

>>> import kgneg
>>> negations = kgneg.infer("sample:physicists", peer_by="field", k=3)
>>> len(negations) > 0
True
"""

import importlib
from typing import TYPE_CHECKING

from kgneg.errors import (
    ClusterError,
    KgnegError,
    MissingExtraError,
    OutputError,
    QueryError,
    SourceError,
    StoreError,
    TooLargeError,
    UsageError,
)
from kgneg.options import Limits
from kgneg.progress import progress_bars
from kgneg.resources import sample
from kgneg.version import __version__

if TYPE_CHECKING:
    from kgneg import cluster, comet, link
    from kgneg.api.changes import Change, Changes
    from kgneg.api.completeness import Completeness, CompletenessEstimate, completeness
    from kgneg.api.contradictions import Contradiction, Contradictions
    from kgneg.api.evaluation import Evaluation, evaluate
    from kgneg.api.gaps import Gap, Gaps, gaps
    from kgneg.api.negations import Explanation, Negation, Negations, explain, infer, queries
    from kgneg.api.results import Results
    from kgneg.api.scores import Score, Scores, score
    from kgneg.api.store import RunSummary, Store
    from kgneg.api.verdicts import Verdict, Verdicts, Worksheet
    from kgneg.curation.serving import review
    from kgneg.datasets import fetch
    from kgneg.server.serving import serve

__all__ = [
    "Change",
    "Changes",
    "ClusterError",
    "Completeness",
    "CompletenessEstimate",
    "Contradiction",
    "Contradictions",
    "Evaluation",
    "Explanation",
    "Gap",
    "Gaps",
    "KgnegError",
    "Limits",
    "MissingExtraError",
    "Negation",
    "Negations",
    "OutputError",
    "QueryError",
    "Results",
    "RunSummary",
    "Score",
    "Scores",
    "SourceError",
    "Store",
    "StoreError",
    "TooLargeError",
    "UsageError",
    "Verdict",
    "Verdicts",
    "Worksheet",
    "__version__",
    "cluster",
    "comet",
    "completeness",
    "evaluate",
    "explain",
    "fetch",
    "gaps",
    "infer",
    "link",
    "progress_bars",
    "queries",
    "review",
    "sample",
    "score",
    "serve",
]  # fmt: skip

# These load on first use, so that `kgneg --help` does not wait for Polars and NumPy.
_LAZY = {
    "api.completeness": ("Completeness", "CompletenessEstimate", "completeness"),
    "api.evaluation": ("Evaluation", "evaluate"),
    "api.gaps": ("Gap", "Gaps", "gaps"),
    "api.negations": ("Explanation", "Negation", "Negations", "explain", "infer", "queries"),
    "api.scores": ("Score", "Scores", "score"),
    "api.contradictions": ("Contradiction", "Contradictions"),
    "api.results": ("Results",),
    "api.store": ("RunSummary", "Store"),
    "api.changes": ("Change", "Changes"),
    "api.verdicts": ("Verdict", "Verdicts", "Worksheet"),
    "curation.serving": ("review",),
    "datasets": ("fetch",),
    "server.serving": ("serve",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("cluster", "comet", "link"):
            return importlib.import_module(f"kgneg.{name}")
        for module, names in _LAZY.items():
            if name in names:
                return getattr(importlib.import_module(f"kgneg.{module}"), name)
        raise AttributeError(f"module 'kgneg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
