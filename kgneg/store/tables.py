"""All that a state says, as tables. Its Oxigraph database is made from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from kgneg.graph.iris import Minter
from kgneg.outputs import description
from kgneg.outputs.blocks import Block, Graphs, of_triples
from kgneg.outputs.publication import OF_RUNS, TERMS, Publication
from kgneg.store import frames, judging
from kgneg.store.folder import Draft, State
from kgneg.store.verdicts import VerdictLog

_CLAIM = {"run": pl.String} | dict.fromkeys(TERMS, pl.String) | {"kind": description.KIND}
_COUNTS = {"frequency": pl.Float64, "support": pl.Int64, "peers": pl.Int64, "rank": pl.Int64}
_STATUS = {"is_true": pl.Boolean, "verdict": pl.String, "reviewed": pl.String}
_GROUP = {"run": pl.String, "group": pl.String}
SCHEMAS = {
    name: pl.Schema(columns)  # type: ignore[arg-type]
    for name, columns in {
        "facts": dict.fromkeys(TERMS[:3], pl.String),
        "terms": dict.fromkeys(("term", "name", "label", "literal"), pl.String),
        "negations": _CLAIM
        | _COUNTS
        | {
            "confidence": pl.Float64,
            "salience": pl.Float64,
            "top_rank": pl.Int64,
            "id": pl.String,
            "group": pl.String,
            "asserted": pl.Boolean,
            "is_added": pl.Boolean,
        }
        | _STATUS,
        "gaps": _CLAIM | _COUNTS | {"confidence": pl.Float64, "salience": pl.Float64} | _STATUS,
        "groups": _GROUP | {"peers": pl.Int64, "label": pl.String},
        "members": _GROUP | {"member": pl.String},
        "includes": _GROUP | {"part": pl.String},
    }.items()
}


@dataclass(frozen=True)
class Tables:
    facts: pl.DataFrame
    """Every triple of the sources."""
    found: Publication
    """What the runs found. A negation `is_true` if the facts now contradict it. It may have a
    `verdict`, and it `is_added` if it stands only because it was confirmed."""
    gaps: pl.DataFrame

    @classmethod
    def empty(cls, minter: Minter) -> "Tables":
        none = {name: schema.to_frame() for name, schema in SCHEMAS.items()}
        return cls(none.pop("facts"), gaps=none.pop("gaps"), found=Publication(minter, [], **none))

    @classmethod
    def read(cls, state: State) -> "Tables":
        """With every verdict so far."""
        tables = cls.as_written(state)
        return tables.judged(VerdictLog.read(state.folder)) if state.lacks_verdicts else tables

    @classmethod
    def as_written(cls, state: State) -> "Tables":
        stored, manifest = frames.read(state.path / "tables", *SCHEMAS), state.manifest
        stored = {name: _conformed(name, rows) for name, rows in stored.items()}  # for format 1
        facts, gaps = stored.pop("facts"), stored.pop("gaps")
        runs = [each.run for each in manifest.runs]
        return cls(facts, Publication(Minter.under(manifest.base_iri), runs, **stored), gaps)

    def write(self, draft: Draft) -> None:
        of_runs = {name: getattr(self.found, name) for name in (*OF_RUNS, "terms")}
        frames.write(draft.path / "tables", {"facts": self.facts, "gaps": self.gaps} | of_runs)

    def with_run(self, new: Publication, gaps: pl.DataFrame) -> "Tables":
        def extended(name: str, old: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
            return pl.concat([old, _conformed(name, rows.with_columns(is_true=False))])

        old = self.found
        both = {name: extended(name, getattr(old, name), getattr(new, name)) for name in OF_RUNS}
        terms = pl.concat([old.terms, new.terms]).unique("term", keep="first", maintain_order=True)
        found = Publication(old.minter, [*old.runs, *new.runs], terms=terms, **both)
        return Tables(self.facts, found, extended("gaps", self.gaps, gaps))

    def judged(self, log: VerdictLog) -> "Tables":
        if log.rows.is_empty() and not self.found.negations["verdict"].count():
            return self
        return Tables(self.facts, *judging.judged(self.facts, self.found, self.gaps, log))

    def of_runs(self, ids: list[str]) -> "Tables":
        gaps = self.gaps.filter(pl.col("run").is_in(ids))
        return Tables(self.facts, self.found.of_runs(ids), gaps)

    def without_unused_terms(self) -> "Tables":
        found = self.found
        columns = [*self.facts, *found.negations[TERMS], *self.gaps[TERMS], found.members["member"]]
        used = pl.concat([column.unique() for column in columns]).implode()
        return replace(
            self, found=replace(found, terms=found.terms.filter(pl.col("term").is_in(used)))
        )

    @cached_property
    def current(self) -> Publication:
        """The only negations that may be served or exported."""
        current = self.found.where(~pl.col("is_true") & pl.col("verdict").ne_missing("refuted"))
        sure = pl.when(verdict="confirmed").then(1.0).otherwise("confidence")
        return replace(current, negations=current.negations.with_columns(confidence=sure))

    @cached_property
    def contradicted(self) -> Publication:
        """The negations that the facts contradict, and that nobody had refuted."""
        return self.found.where(pl.col("is_true") & pl.col("verdict").ne_missing("refuted"))

    @cached_property
    def open_gaps(self) -> pl.DataFrame:
        return self.gaps.filter(~pl.col("is_true"), pl.col("verdict").is_null())

    def named_graphs(self) -> Graphs:
        minter, current = self.found.minter, self.current
        runs: Graphs = {
            minter.iri("run", run.id): description.blocks(current.of_runs([run.id]))
            for run in current.runs
        }
        return {f"<{minter.base}facts>": [of_triples(self.facts)], **runs}

    def default_graph(self) -> list[Block]:
        """The named graphs as one, where nothing stands twice and each thing has one name."""
        return [
            of_triples(self.facts),
            self.labels(),
            *description.unlabelled(self.current.merged()),
        ]

    def labels(self) -> Block:
        names = self.found.terms.filter(pl.col("term").str.contains("^<[^<]"))
        return description.labels(names, "neg:label")


def _conformed(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns of that table, with nulls in those that the rows lack."""
    return rows.select(
        pl.col(column).cast(dtype)
        if column in rows.columns
        else pl.repeat(None, rows.height, dtype=dtype).alias(column)
        for column, dtype in SCHEMAS[name].items()
    )
