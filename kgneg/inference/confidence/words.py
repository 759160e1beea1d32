"""The words of values and of descriptions, as sets of numbered stems."""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.graph.facts import Facts
from kgneg.inference.confidence.profiles import Profiles
from kgneg.text.spelling import fold

_ENDINGS = r"^(.{4,}?)(?:istry|ist|ism|ian|ic|er|ing|al|[syoe]){1,3}$"
_LABEL_LENGTHS, _MOST_VALUES, _MOST_VALUES_A_WORD = (3, 60), 50_000, 16


def words_and_mentions(facts: Facts, profiles: Profiles) -> tuple[Sets, Sets]:
    """The words of the commonest values, and the values that each node's description mentions.

    The last row of words is for a value that is blank, or that the source does not know.
    """
    uses = np.bincount(profiles.value, profiles.holders + 1, profiles.nodes + 1)[:-1]
    too_few = np.partition(uses, -_MOST_VALUES)[-_MOST_VALUES] if len(uses) > _MOST_VALUES else 0
    values = np.flatnonzero(uses > too_few)
    labels = _stems(_labels(facts, values))
    vocabulary = labels.select(pl.col("stem").unique().sort()).with_row_index("word")

    def numbered(stems: pl.DataFrame) -> Sets:
        node, word = stems.join(vocabulary, on="stem")["node", "word"].cast(pl.Int64).to_numpy().T
        return Sets.of(node, word, profiles.nodes + 1, vocabulary.height)

    words = numbered(labels)
    if facts.descriptions is None:
        return words, Sets.of(values[:0], values[:0], profiles.nodes, len(words))
    return words, _mentions(numbered(_stems(facts.descriptions, pair_all=True)), words, profiles)


def _labels(facts: Facts, values: Ints) -> pl.DataFrame:
    """A label with a digit is an id, a number or a date, and tells nothing by its words."""
    is_iri = pl.col("term") == "<" + pl.col("name") + ">"
    local = pl.when(is_iri).then(pl.col("name").str.extract("([^/#:]*)$")).otherwise("name")
    table = facts.nodes.table[values].select(
        node=pl.Series(values), text=pl.coalesce("label", local)
    )
    text = pl.col("text")
    usable = table.filter(
        ~text.str.contains(r"\d"), text.str.len_chars().is_between(*_LABEL_LENGTHS)
    )
    return usable.with_columns(text.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2"))


def _stems(texts: pl.DataFrame, *, pair_all: bool = False) -> pl.DataFrame:
    """Each `node` beside the `stem` of each word, and of each two capitalised words in a row.

    The pairs keep names apart: the European Payments Union is no kind of European Union.

    >>> texts = pl.DataFrame({"node": 0, "text": "Institute of Physics, physicist"})
    >>> _stems(texts)["stem"].to_list()
    ['institut', 'of', 'phys', 'phys', 'institut phys']
    """
    word, stem, node = pl.col("word"), pl.col("stem"), pl.col("node")
    words = texts.select("node", word=pl.col("text").str.extract_all(r"[\p{L}\p{M}+#]+ ?"))
    words = words.explode("word").drop_nulls()
    stems = words.select(word.unique()).with_columns(stem=fold(word).str.replace(_ENDINGS, "$1"))
    words = words.join(stems, on="word", maintain_order="left")
    pairs = [
        some.with_columns(stem=stem + " " + stem.shift(-1)).filter(
            word.str.ends_with(" "), node == node.shift(-1)
        )
        for some in [words.filter(word.str.contains(r"^\p{Lu}")), *[words] * pair_all]
    ]
    return pl.concat([words, *pairs])["node", "stem"]


def _mentions(described: Sets, labels: Sets, profiles: Profiles) -> Sets:
    """The values whose every word is in a node's description. They are found by the rarest."""
    values, uses = labels.rows, np.bincount(labels.items, minlength=labels.width)
    rarest = arrays.order(values, uses[labels.items])[labels.starts[:-1][labels.sizes > 0]]
    rarest = rarest[arrays.order(labels.items[rarest], -profiles.incoming[values[rarest]])]
    rarest = rarest[arrays.places(labels.items[rarest]) < _MOST_VALUES_A_WORD]
    by_word = Sets.of(labels.items[rarest], values[rarest], labels.width, len(labels))
    at, value = by_word.expand(described.items)
    node = described.rows[at]
    owner, word = labels.expand(value)
    whole = arrays.sums(owner, ~described.contains(node[owner], word), len(value)) == 0
    whole &= node != value
    return Sets.of(node[whole], value[whole], profiles.nodes, len(labels))
