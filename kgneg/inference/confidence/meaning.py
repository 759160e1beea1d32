"""Evidence from what values mean: their words, their hierarchy, and the entity's description.

A value is a set of tokens: the stems of its label, or itself and its ancestors in the hierarchy.
One value is broader than another if its tokens are among the other's, as `actor` is in `film actor`
and `physics` in `physicist`. A token that many values share, such as `film`, counts for less.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgneg.graph import arrays, wikibase
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.logistic import totals
from kgneg.inference.confidence.profiles import Profiles
from kgneg.text.spelling import fold

_ENDINGS = r"^(.{4,}?)(?:istry|ist|ism|ian|ic|er|ing|al|[syoe]){1,3}$"
_LONGEST_LABEL = 60
_HIERARCHY = "|".join(["subclass ?of", "broader", *wikibase.CHAINS, *wikibase.CHAINS.values()])
_MOST_LEVELS, _MOST_MATCHES, _MOST = 4, 16, 0.6


class Relatives(NamedTuple):
    """How fully each value asked about is related to the entity's own values, from 0 to 1."""

    broader: Floats
    """It is within one value of the same cell, or is made up of several."""
    broader_elsewhere: Floats
    """It is within a value of another property."""
    narrower: Floats
    """It is a kind of a value in the cell, and the cell names no other kind of that."""
    siblings: Floats
    """How many other values in the cell share a lesser part of it, as `film director` does."""


class RelatedValues:
    def __init__(self, profiles: Profiles, tokens: Sets) -> None:
        self._profiles, self._tokens = profiles, tokens
        values = np.bincount(tokens.items, minlength=tokens.width)
        self._weight = np.maximum(values, 1) ** -0.5
        self._total = totals(tokens.rows, self._weight[tokens.items], len(tokens))
        self._is_shared = values > 1
        self._can_match = arrays.sums(tokens.rows, self._is_shared[tokens.items], len(tokens)) > 0
        facts = profiles.triples(self._can_match[profiles.value])
        fact, token = self._shared_tokens(facts.value)
        keys = facts.entity[fact] * tokens.width + token
        by_key = arrays.order(keys)
        self._keys, self._facts = keys[by_key], facts[fact[by_key]]

    def _shared_tokens(self, values: Ints) -> tuple[Ints, Ints]:
        at, token = self._tokens.expand(values)
        return at[self._is_shared[token]], token[self._is_shared[token]]

    def matches(self, asked: Triples) -> tuple[Ints, Triples, Floats]:
        """The entity's facts that share a token with each value, and the weight shared."""
        some = np.flatnonzero(self._can_match[asked.value])
        at, token = self._shared_tokens(asked.value[some])
        keys = asked.entity[some[at]] * self._tokens.width + token
        first = np.searchsorted(self._keys, keys)
        owner, index = arrays.spans(first, np.searchsorted(self._keys, keys, "right") - first)
        at, own = some[at[owner]], self._facts[index]
        other = np.flatnonzero(own.value != asked.value[at])
        keys = (at * self._profiles.properties + own.property) * len(self._tokens) + own.value
        pairs, pair = arrays.number(keys[other])
        one = np.empty(len(pairs), dtype=np.int64)
        one[pair] = other
        return at[one], own[one], totals(pair, self._weight[token[owner[other]]], len(pairs))

    def __call__(self, asked: Triples) -> Relatives:
        at, own, shared = self.matches(asked)
        total, in_cell = self._total[asked.value], own.property == asked.property[at]
        is_part = in_cell & (shared > 0.99 * self._total[own.value])
        here, elsewhere = np.zeros((2, len(asked)))
        np.maximum.at(here, at[in_cell], shared[in_cell])
        np.maximum.at(elsewhere, at[~in_cell], shared[~in_cell])
        parts = totals(at, shared * is_part, len(asked))
        siblings = totals(at, in_cell & ~is_part & (shared < _MOST * total[at]), len(asked))
        return Relatives(
            _contained(np.maximum(here, parts), total),
            _contained(elsewhere, total),
            1.0 * ((parts > 0) & (siblings == 0)),
            siblings,
        )


def _contained(shared: Floats, total: Floats) -> Floats:
    """1 if all that is not shared is a token of 25 values or more, and 0 if it is one of 6."""
    return np.asarray(np.clip(2 - 5 * (total - shared), 0, 1) * (shared > _MOST * total))


class Meaning:
    def __init__(self, facts: Facts, profiles: Profiles) -> None:
        values = arrays.distinct(profiles.value[profiles.value < profiles.nodes])
        words = _stems(_labels(facts, values), r"^\p{Lu}")
        vocabulary = words.select(pl.col("stem").unique().sort()).with_row_index("token")

        def numbered(stems: pl.DataFrame) -> Sets:
            found = stems.join(vocabulary, on="stem")["node", "token"].cast(pl.Int64)
            # The last two rows are for a blank or unknown value, and for -1, any value.
            node, token = found.to_numpy().T
            return Sets.of(node, token, profiles.nodes + 2, vocabulary.height)

        labels = numbered(words)
        tokens = [labels, _ancestors(facts, profiles)]
        self.related = [RelatedValues(profiles, each) for each in tokens if _overlap(each)]
        self.mentioned = Sets.of(values[:0], values[:0], profiles.nodes, profiles.nodes + 2)
        """For each node, the values that its description mentions."""
        if facts.descriptions is not None:
            self.mentioned = _mentions(numbered(_stems(facts.descriptions, "")), labels, profiles)
        commonest = arrays.order(profiles.value, -profiles.holders)
        commonest = commonest[arrays.firsts(profiles.value[commonest])]
        usual = commonest[arrays.find(profiles.value[commonest], self.mentioned.items)]
        is_shared = profiles.holders[usual] > 1
        self.mentioned_cells = facts.cells_of(
            Triples(self.mentioned.rows, profiles.property[usual], usual)[is_shared]
        )
        """For each node, the properties that those values are usually under."""

    def relatives(self, asked: Triples) -> Relatives:
        found = [related(asked) for related in self.related]
        return Relatives(*(np.max(found, axis=0) if found else np.zeros((4, len(asked)))))


def _overlap(tokens: Sets) -> bool:
    return len(arrays.distinct(tokens.items)) < len(tokens.items)


def _labels(facts: Facts, values: Ints) -> pl.DataFrame:
    """A label with a digit is an id, a number or a date, and tells nothing by its words."""
    is_iri = pl.col("term") == "<" + pl.col("name") + ">"
    local = pl.when(is_iri).then(pl.col("name").str.extract("([^/#:]*)$")).otherwise("name")
    table = facts.nodes.table[values].select(
        node=pl.Series(values), text=pl.coalesce("label", local)
    )
    text = pl.col("text")
    usable = table.filter(~text.str.contains(r"\d"), text.str.len_chars() <= _LONGEST_LABEL)
    return usable.with_columns(text.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2"))


def _stems(texts: pl.DataFrame, paired: str) -> pl.DataFrame:
    """Each `node` beside the `stem` of each word, and of adjacent words that match `paired`.

    The pairs keep names apart: the European Payments Union is no kind of European Union.

    >>> texts = pl.DataFrame({"node": 0, "text": "Nuclear Physics, physicist"})
    >>> _stems(texts, "^[A-Z]")["stem"].to_list()
    ['nuclear', 'phys', 'phys', 'nuclear phys']
    """
    word = pl.col("word")
    words = texts.select("node", word=pl.col("text").str.extract_all(r"[\p{L}\p{M}+#]+ ?"))
    words = words.explode("word").drop_nulls()
    stem = fold(word).str.replace(_ENDINGS, "$1")
    stems = words.select(word.unique()).with_columns(stem=stem, pairs=word.str.contains(paired))
    words = words.join(stems, on="word", maintain_order="left")
    adjacent = word.str.ends_with(" ") & (pl.col("node") == pl.col("node").shift(-1))
    pair = pl.col("stem") + " " + pl.col("stem").shift(-1)
    pairs = words.with_columns(stem=pair).filter(adjacent, "pairs", pl.col("pairs").shift(-1))
    return pl.concat([words, pairs])["node", "stem"]


def _ancestors(facts: Facts, profiles: Profiles) -> Sets:
    """Each value of the hierarchy, with itself and what lies above it."""
    names = facts.properties.table.select(
        pl.any_horizontal(pl.col("name", "label").str.contains(f"(?i)(?:^|[/#:])(?:{_HIERARCHY})$"))
    )
    links = profiles.triples(names.to_series().fill_null(False).to_numpy()[profiles.property])
    links, count = links[links.value < profiles.nodes], profiles.nodes + 2
    parents = Sets.of(links.entity, links.value, count, count)
    nodes = arrays.distinct(np.append(links.entity, links.value))
    above = Sets.of(nodes, nodes, count, count)
    for _ in range(_MOST_LEVELS if len(nodes) else 0):
        at, parent = parents.expand(above.items)
        rows = np.append(above.rows, above.rows[at])
        above = Sets.of(rows, np.append(above.items, parent), count, count)
    return above


def _mentions(described: Sets, labels: Sets, profiles: Profiles) -> Sets:
    """The values whose every word is in a node's description. They are found by the rarest."""
    values, uses = labels.rows, np.bincount(labels.items, minlength=labels.width)
    rarest = arrays.order(values, uses[labels.items])[labels.starts[:-1][labels.sizes > 0]]
    rarest = rarest[arrays.order(labels.items[rarest], -profiles.incoming[values[rarest]])]
    rarest = rarest[arrays.places(labels.items[rarest]) < _MOST_MATCHES]
    by_word = Sets.of(labels.items[rarest], values[rarest], labels.width, len(labels))
    at, value = by_word.expand(described.items)
    node = described.rows[at]
    owner, word = labels.expand(value)
    whole = arrays.sums(owner, ~described.contains(node[owner], word), len(value)) == 0
    whole &= node != value
    return Sets.of(node[whole], value[whole], profiles.nodes, len(labels))
