"""`leakage`: how much of valid and test follows trivially from the training triples."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from kgneg.link.core.graph import Graph
from kgneg.link.dataset import Dataset, DatasetLike, Vocabulary
from kgneg.link.models.rules import InverseRule
from kgneg.options import ReadOptions
from kgneg.text.layout import aligned

_LEAK_KINDS = {
    "repeated": "is in train",
    "inverse": "follows by an inverse rule",
    "symmetric": "follows by symmetry",
    "linked": "has ends that train links at all",
    "unseen": "names something that train lacks",
}


@dataclass(frozen=True, repr=False)
class Leakage:
    rules: list[dict[str, Any]]
    """(t, `premise`, h) gives (h, `conclusion`, t) for this `share` of the premise's triples."""
    splits: dict[str, dict[str, int]]
    """For valid and test: how many `triples` there are, and how many leak in each way."""
    labels: dict[str, str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"rules": self.rules} | self.splits

    def __repr__(self) -> str:
        shares = [["A triple that", *self.splits]]
        for kind, text in _LEAK_KINDS.items():
            counts = self.splits.values()
            shares.append(
                [text, *(f"{each[kind] / max(each['triples'], 1):.1%}" for each in counts)]
            )
        rules = [["Relation", "is the reverse of", "holds for", "test triples"]]
        for rule in self.rules:
            premise, conclusion = (
                self.labels.get(rule[part], rule[part]) for part in ("premise", "conclusion")
            )
            premise = "itself" if rule["kind"] == "symmetric" else premise
            rules.append([conclusion, premise, f"{rule['share']:.1%}", f"{rule['test']:,}"])
        none = "No relation is symmetric or another's inverse."
        return f"{aligned(shares, [0])}\n\n{aligned(rules, [0, 1], 50) if self.rules else none}"


def leakage(dataset: DatasetLike, *, seed: int = 0, **options: Unpack[ReadOptions]) -> Leakage:
    """Finds train's inverse and symmetric relations, and the held-out triples they give away."""
    data = Dataset.of(dataset, seed=seed, **options)
    vocabulary = Vocabulary.of(data.train, data.labels)
    names = vocabulary.relations["name"]
    graph = Graph.of(vocabulary.encode(data.train), vocabulary.entities.height, len(names))
    premise, conclusion, share = InverseRule(graph).rules
    rules = pl.DataFrame(
        {"premise": names.gather(premise), "conclusion": names.gather(conclusion), "share": share}
    )
    rules = rules.with_columns(kind=np.where(premise == conclusion, "symmetric", "inverse"))
    train = data.train.unique()
    backwards = train.select(entity="value", premise="property", value="entity")

    splits = {}
    for name, rows in (("valid", data.valid), ("test", data.test)):
        numbered = rows.with_row_index("row")
        given = numbered.join(backwards, on=["entity", "value"])
        explained = given.join(
            rules, left_on=["premise", "property"], right_on=["premise", "conclusion"]
        )
        forwards = numbered.join(train, on=["entity", "value"])
        splits[name] = {
            "triples": rows.height,
            "repeated": rows.join(train, on=rows.columns).height,
            "inverse": explained.filter(kind="inverse")["row"].n_unique(),
            "symmetric": explained.filter(kind="symmetric")["row"].n_unique(),
            "linked": pl.concat([given["row"], forwards["row"]]).n_unique(),
            "unseen": int((vocabulary.encode(rows) < 0).any(axis=1).sum()),
        }
        counts = explained.group_by("premise", conclusion="property").len(name)
        rules = rules.join(counts, on=["premise", "conclusion"], how="left").fill_null(0)
    listed = rules.sort(-pl.col("test").cast(pl.Int64), "conclusion", "premise").to_dicts()
    return Leakage(listed, splits, dict(vocabulary.relations.drop_nulls().rows()), data.notes)
