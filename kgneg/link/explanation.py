"""`paths`, and the paths that support a predicted triple, written for people to read."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.graph import arrays
from kgneg.link.core import pcra
from kgneg.link.core.flow import FORWARD, WALKS, SearchLimits, decode_path
from kgneg.link.core.graph import Graph, edge_range
from kgneg.link.core.jit import Array
from kgneg.link.core.precision import PathPrecisions
from kgneg.link.dataset import Dataset, DatasetLike, Vocabulary
from kgneg.options import ReadOptions
from kgneg.outputs.rows import Rows
from kgneg.text.layout import aligned

_LIMITS = SearchLimits(3, is_simple=True, entries=20_000)
_PATHS_SHOWN, _MAX_CANDIDATES, _EDGES_PER_RELATION = 3, 50, 500
_MIN_RELIABILITY = 0.0005
"""Far below PTransE's threshold, which no single path reaches in a dense graph."""


@dataclass(frozen=True, slots=True)
class Path:
    path: str
    """Its relations, as a SPARQL path writes them: `a/^b` is a, and then b backwards."""
    steps: int
    resource: float
    """R(p | h, t): how much of a unit at the head reaches the tail."""
    reliability: float
    """Its share of the resource of all the pair's paths."""
    instances: int
    example: str


class Paths(Rows[Path]):
    """The most reliable first."""

    row_type = Path

    def __repr__(self) -> str:
        lines = [
            [f"{p.reliability:.3f}", f"{p.resource:.3g}", f"{p.instances:,}", p.example]
            for p in self
        ]
        headings = ["reliability", "resource", "instances", "for example"]
        return aligned([headings, *lines], [3]) if lines else "No paths."


def paths(
    dataset: DatasetLike,
    head: str,
    tail: str,
    *,
    steps: int = 2,
    min_reliability: float = pcra.MIN_RELIABILITY,
    **options: Unpack[ReadOptions],
) -> Paths:
    """The paths of up to 3 `steps` in a folder's train split, or in all of a source's facts."""
    checks.count("--steps", steps, 3)
    checks.probability("--min-reliability", min_reliability)
    data = Dataset.of(dataset, **options)
    rows = data.everything if data.is_split_here else data.train
    vocabulary = Vocabulary.of(rows, data.labels).extended(data.everything)
    graph = Graph.of(
        vocabulary.encode(rows), vocabulary.entities.height, vocabulary.relations.height
    )
    ends = vocabulary.entity_terms.each("entity", pl.Series([head, tail]))
    found = pcra.find_paths(
        graph, pcra.pairs(ends[:1], ends[1:]), SearchLimits(steps), float(min_reliability)
    )
    names, formatter, listed = vocabulary.relations["name"], PathFormatter(graph, vocabulary), []
    for code, resource, share in zip(
        found.code.tolist(), found.resource, found.reliability[:, FORWARD], strict=True
    ):
        if share:
            path = decode_path(code, graph.relations)
            written = "/".join("^" * (r >= len(names)) + names[r % len(names)] for r in path)
            figures = (float(f"{figure:.6g}") for figure in (resource[FORWARD], share))
            example = formatter.example(ends[0], ends[1], path)
            listed.append((written, len(path), *figures, int(resource[WALKS]), example))
    frame = pl.DataFrame(listed, Path.__annotations__, orient="row")
    return Paths(frame.sort(-pl.col("reliability"), "steps", "path"), data.notes, data.inputs)


def supporting_paths(graph: Graph, vocabulary: Vocabulary, triples: Array) -> list[list[str]]:
    """For each triple, the few paths with the highest Pr(r | p) · √R(p | h, t)."""
    found = pcra.find_paths(
        graph, pcra.pairs(triples[:, 0], triples[:, 2]), _LIMITS, _MIN_RELIABILITY
    )
    by_share = np.lexsort((found.code, -found.reliability[:, FORWARD], found.pair))
    kept = by_share[arrays.places(found.pair[by_share]) < _MAX_CANDIDATES]
    found = pcra.PairPaths(*(column[kept] for column in found))
    keys = found.keys(graph, triples[:, 1])
    known = PathPrecisions.of(
        graph, keys, graph.sample(np.unique(triples[:, 1]), _EDGES_PER_RELATION), _LIMITS
    )
    score = known.values[arrays.find(known.keys, keys)] * np.sqrt(found.reliability[:, FORWARD])
    best = np.lexsort((found.code, -score, found.pair))
    best = best[(arrays.places(found.pair[best]) < _PATHS_SHOWN) & (score[best] > 0)]
    formatter = PathFormatter(graph, vocabulary)
    lines: list[list[str]] = [[] for _ in triples]
    for pair, code in zip(found.pair[best].tolist(), found.code[best].tolist(), strict=True):
        head, _, tail = triples[pair]
        lines[pair].append(formatter.example(head, tail, decode_path(code, graph.relations)))
    return lines


class PathFormatter:
    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._graph, self._entities = graph, vocabulary.entity_terms.shown
        shown = vocabulary.relation_terms.shown
        self._arrows = [*(f"–{name}→" for name in shown), *(f"←{name}–" for name in shown)]

    def example(self, head: int, tail: int, path: list[int]) -> str:
        """One walk of this type, through nodes of low degree that are not the head or the tail."""
        graph, between = self._graph, []
        if len(path) > 1:
            last = self._next(tail, (path[-1] + graph.relations) % (2 * graph.relations))
            walks = [[node] for node in np.intersect1d(self._next(head, path[0]), last)]
            if len(path) == 3:
                first = self._next(head, path[0]).astype(np.int64)
                at, second = graph.answers(first, np.full(len(first), path[1]))
                walks = np.column_stack([first[at], second])[np.isin(second, last)].tolist()
            nodes = np.array(walks)
            start, stop = graph.first_group[nodes], graph.first_group[nodes + 1]
            degrees = graph.first_edge[stop] - graph.first_edge[start]
            between = nodes[
                (degrees + len(graph.edges) * np.isin(nodes, (head, tail))).sum(axis=1).argmin()
            ].tolist()
        names: list[str] = [self._entities[int(node)] for node in (head, *between, tail)]
        return names[0] + "".join(
            f" {self._arrows[r]} {name}" for r, name in zip(path, names[1:], strict=True)
        )

    def _next(self, node: int, relation: int) -> Array:
        return self._graph.target[slice(*edge_range(self._graph, node, relation))]
