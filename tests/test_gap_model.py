"""The model behind confidence: its evidence, its completeness estimates and its invariances."""

import pickle
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import reference
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import kgneg
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.examples import value_examples
from kgneg.inference.confidence.features import Features
from kgneg.inference.confidence.fitting import fit
from kgneg.inference.confidence.model import Coverage, GapModel
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample
from kgneg.inference.confidence.scorer import Scorer
from kgneg.inference.statements import GROUNDED, Statements
from kgneg.pipeline.run import read_facts

TRADES = ["baker", "sailor", "painter", "dentist", "judge", "pilot", "weaver", "mason"]
LANDS = ["Japan", "Peru", "Chad", "Fiji", "Oman"]


def people(rows=200, **special):
    rng = random.Random(0)
    table = {
        f"p{row}": {
            ("land", rng.choice(LANDS)),
            ("gender", rng.choice(["male", "female"])),
            *(("trade", t) for t in rng.sample(TRADES, rng.choice([1, 1, 1, 1, 2, 2, 3, 4]))),
        }
        for row in range(rows)
    }
    return table | {name: {("gender", "male"), *held} for name, held in special.items()}


class Fitted:
    """A model of a table, asked by name."""

    def __init__(self, table):
        self.facts = read_facts(reference.frame(table), {})[0]
        self.node = {name: at for at, name in enumerate(self.facts.nodes.table["name"])}
        self.property = {name: at for at, name in enumerate(self.facts.properties.table["name"])}
        self.refit()

    def refit(self, coverage=None, **fields):
        facts = replace(self.facts, **fields)
        self.model = fit(facts, Profiles(facts), coverage or Coverage(), None)
        return self

    def triples(self, *named):
        rows = [(self.node[e], self.property[p], self.node.get(v, -1)) for e, p, v in named]
        return Triples(*np.array(rows).T)

    def gap(self, *named):
        return self.model.gaps(*vars(self.triples(named)).values()).statement[0]

    def completeness(self, name):
        return self.model.completeness().row(self.property[name], named=True)


@pytest.fixture(scope="module")
def plain():
    return Fitted(people(ann=[("trade", "baker"), ("land", "Peru")], bo=[("trade", "judge")]))


def test_a_curated_table_gives_sure_negations_except_in_an_empty_cell(plain):
    plain.refit()
    assert plain.gap("ann", "land", "Japan") < 0.01
    assert plain.gap("ann", "trade", "pilot") < 0.03
    assert plain.gap("bo", "land", None) > 0.9
    assert 0.2 < plain.gap("bo", "land", "Japan") < 0.5


@pytest.mark.parametrize(
    ("held", "asked", "is_related"),
    [
        ([("trade", "film actor")], ("trade", "actor"), True),
        ([("trade", "actor")], ("trade", "film actor"), True),
        ([("trade", "singer"), ("trade", "songwriter")], ("trade", "singer-songwriter"), True),
        ([("trade", "physicist"), ("field", "optics")], ("field", "physics"), True),
        ([("trade", "film actor")], ("trade", "film director"), False),
        ([("club", "European Payments Union")], ("club", "European Union"), False),
        ([("club", "Wolf Prize in Physics")], ("club", "Nobel Prize in Physics"), False),
        ([("club", "Q12 34")], ("club", "Q12"), False),
    ],
)
def test_a_related_value_is_withheld(held, asked, is_related):
    table = people(40, ann=held, bo=[asked], cy=[asked])
    assert (Fitted(table).gap("ann", *asked) > 0.2) == is_related


def test_a_hierarchy_relates_values_that_share_no_word():
    above = {"oboist": [("subclass of", "musician")], "musician": [("subclass of", "artist")]}
    holders = {trade[0]: [("trade", trade)] for trade in ("oboist", "artist")}
    model = Fitted(people(40, **above, **holders))
    assert model.gap("o", "trade", "artist") > 0.5 > model.gap("a", "trade", "oboist") > 0.2
    assert model.gap("o", "trade", "baker") < 0.1 and model.gap("o", "trade", "judge") < 0.1
    model.refit(broader=model.triples(("oboist", "trade", "judge")))
    assert model.gap("o", "trade", "judge") > 0.5


def test_a_mention_in_a_description_is_a_gap(plain):
    text = pl.DataFrame({"node": plain.node["ann"], "text": "One of the Pilots who flew in 1950."})
    plain.refit(descriptions=text)
    assert plain.gap("ann", "trade", "pilot") > 0.5
    assert plain.gap("ann", "trade", "mason") < 0.03 and plain.gap("bo", "trade", "pilot") < 0.03


def test_a_cut_off_cell_is_open_and_explained():
    rng, table = random.Random(0), people(ann=[("genre", g) for g in TRADES[:3]])
    table["bo"] = {("gender", "male"), ("genre", TRADES[0])}
    for row in range(200):
        table[f"p{row}"] |= {("genre", g) for g in rng.sample(TRADES, rng.randint(1, 5))[:3]}
    model = Fitted(table)
    assert model.gap("ann", "genre", "mason") > 0.3 > 0.1 > model.gap("bo", "genre", "mason")
    assert "Cut off at 3 values" in model.completeness("genre")["evidence"]
    assert model.completeness("genre")["completeness"] < 0.8
    assert model.completeness("trade")["completeness"] > 0.95
    found = kgneg.explain(reference.frame(table), "ann", peer_by=-1, k=99, min_confidence=0)
    cut_off = {e.negation.property for e in found if any("cut off" in r for r in e.reasons)}
    assert cut_off == {"genre"}


def test_a_best_rank_cell_is_never_sure(plain):
    plain.refit(best_rank_only=(plain.property["land"],))
    assert plain.gap("ann", "land", "Japan") > 0.05 > plain.gap("ann", "gender", "female")


def test_missing_attributes_lower_the_completeness_of_the_other_properties(plain):
    table = people(ann=[("trade", "baker")])
    for row in range(0, 200, 2):
        table[f"p{row}"] = {pair for pair in table[f"p{row}"] if pair[0] != "land"}
    model = Fitted(table)
    assert model.completeness("land")["completeness"] == pytest.approx(0.5, abs=0.05)
    assert all(model.gap(f"p{row}", "land", None) > 0.5 for row in range(0, 200, 2))
    assert model.gap("ann", "trade", "pilot") > 3 * plain.refit().gap("ann", "trade", "pilot")


def test_what_is_declared_wins(plain):
    plain.refit(Coverage(0.5, {plain.property["land"]: 1}))
    assert plain.gap("bo", "land", None) == plain.gap("bo", "land", "Japan") == 0
    assert plain.gap("ann", "trade", "pilot") > 0.05
    assert [plain.completeness(p)["completeness"] for p in ("land", "trade")] == [1, 0.5]
    assert type(plain.refit(Coverage(1)).model) is GapModel


def test_a_reference_teaches_what_is_missed_for_other_entities():
    table = people(400, ann=[("trade", "baker")], bo=[("trade", "judge")])
    true = [(f"p{row}", *pair) for row in range(300) for pair in table[f"p{row}"]]
    true += [(e, "trade", "pilot") for e, _, value in true if value == "baker"]
    model = Fitted(table)
    assert model.gap("ann", "trade", "pilot") < 0.05
    model.refit(reference=model.triples(*set(true)))
    assert model.gap("ann", "trade", "pilot") > 0.7
    assert model.gap("bo", "trade", "pilot") < 0.1 and model.gap("ann", "trade", "mason") < 0.1
    stated = sum(p == "trade" for row in range(300) for p, _ in table[f"p{row}"])
    total = sum(p == "trade" for _, p, _ in set(true))
    assert model.completeness("trade")["completeness"] == stated / total


def test_verdicts_settle_their_statements_and_teach_their_like(plain):
    before = [plain.refit().gap("ann", "trade", trade) for trade in ("pilot", "mason")]
    lacking = [e for e, held in people(60).items() if not {"pilot", "mason"} & {v for _, v in held}]
    refuted = plain.triples(*((e, "trade", "pilot") for e in lacking))
    right = [("bo", "land", "Peru"), *((e, "trade", "mason") for e in lacking)]
    plain.refit(Coverage(confirmed=plain.triples(*right), refuted=refuted))
    assert plain.gap(lacking[0], "trade", "pilot") == 1 and plain.gap(*right[0]) == 0
    assert plain.gap("ann", "trade", "pilot") > 0.5 > before[0]
    assert plain.gap("ann", "trade", "mason") < 0.15 and plain.gap("ann", "land", "Japan") < 0.05

    statements = Statements.of(plain.facts, ["grounded"])
    asked = plain.triples(right[0], ("bo", "land", "Japan"))
    numbers = statements.find(GROUNDED, asked.property, -1, asked.value)
    _, stands = Scorer(plain.model, plain.facts, statements).judge(0.8)(asked.entity, numbers)
    assert list(stands) == [True, False]


def test_confidence_ignores_names_order_batches_and_pickling(file):
    rng = random.Random(0)
    facts = [(e, p, v) for e, held in reference.random_facts(0, 300).items() for p, v in held]
    names = sorted({name for fact in facts for name in fact})
    asked = [(e, p, v) for (e, _, _), (_, p, v) in zip(facts[:400], facts[::-1], strict=False)]

    def scores(prefix):
        coded = dict(
            zip(names, (f"{prefix}{n}" for n in rng.sample(range(9999), len(names))), strict=True)
        )
        lines = ["\t".join(map(coded.get, fact)) for fact in rng.sample(facts, len(facts))]
        source = read_facts(file(f"{prefix}.txt", "\n".join(lines)), {"format": "triples"})[0]
        model = pickle.loads(pickle.dumps(fit(source, Profiles(source), Coverage(), None)))
        columns = [
            terms.each("term", pl.Series([coded[triple[at]] for triple in asked]))
            for at, terms in enumerate((source.nodes, source.properties, source.nodes))
        ]
        together = model.gaps(*columns).statement
        assert model.gaps(*(column[7:8] for column in columns)).statement == together[7]
        return together

    first = scores("Q")
    assert first.std() > 0.01 and scores("id") == pytest.approx(first, abs=1e-4)


def test_no_feature_gives_the_label_away():
    """Values are drawn independently, so trees can learn no more than each one's frequency."""
    rng = random.Random(1)
    # Identical rows would share a fold, by which trees could recognise them.
    table = {e: held | {("town", f"t{rng.randrange(99)}")} for e, held in people(900).items()}
    facts = read_facts(reference.frame(table), {})[0]
    profiles = Profiles(facts)
    sample = Sample.of(profiles)
    examples = value_examples(profiles, sample, beside_others=True)
    at = np.flatnonzero(examples.triples.property == facts.properties.one("property", "trade"))
    asked, recorded = examples.triples[at], examples.recorded[at]
    features = Features(profiles, sample).another(asked, 1 * recorded).features

    def auc(*columns):
        inputs, seen = np.column_stack(columns), asked.entity % 2 == 0
        trees = HistGradientBoostingClassifier(max_iter=15).fit(inputs[seen], recorded[seen])
        return roc_auc_score(recorded[~seen], trees.predict_proba(inputs[~seen])[:, 1])

    assert auc(*features.values()) < auc(features["size"], features["share"]) + 0.03
    # A count that leaves out the example's own fact is one less for every recorded example.
    others = profiles.holders[profiles.statement(asked.property, asked.value)] - recorded
    assert auc(*features.values(), others) > 0.95
