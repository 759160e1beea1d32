"""`evaluate`: one output for each held-out head and relation, against all of its tails."""

from dataclasses import dataclass
from itertools import pairwise, zip_longest
from os import PathLike
from typing import Any, Unpack

from kgneg.comet.generation import DecodingOptions, import_neural, load
from kgneg.comet.generators import Generator, MostFrequent, NearestConsensus, NearestVote
from kgneg.comet.graph import Commonsense, GraphLike, Split
from kgneg.errors import MissingExtraError, SourceError, import_extra
from kgneg.options import BERT, RELATIONS, File
from kgneg.text import japanese
from kgneg.text.layout import aligned


@dataclass(frozen=True, repr=False)
class CometEvaluation:
    heads: int
    outputs: int
    systems: dict[str, dict[str, Any]]
    """`bleu`, `bertscore`, and the shares of `distinct` outputs and `distinct_bigrams`."""
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The top level repeats the last system: the model, or else the consensus."""
        counts = {"heads": self.heads, "outputs": self.outputs}
        return list(self.systems.values())[-1] | counts | {"systems": self.systems}

    def __repr__(self) -> str:
        title = f"{self.outputs:,} outputs for {self.heads:,} heads"
        lines = [[title, "BLEU", "BERTScore", "distinct", "distinct bigrams"]]
        for name, each in self.systems.items():
            bert = "" if each["bertscore"] is None else f"{each['bertscore']:.1f}"
            shares = f"{each['distinct']:.0%}", f"{each['distinct_bigrams']:.0%}"
            lines.append([name, f"{each['bleu']:.1f}", bert, *shares])
        return aligned(lines, [0])


def evaluate(
    graph: GraphLike,
    *,
    model: File | Generator | None = None,
    on: Split = "test",
    bertscore: bool = True,
    bert_model: File = BERT,
    **decoding: Unpack[DecodingOptions],
) -> CometEvaluation:
    """Scores the model beside three generators that see only the training heads.

    The test heads are every tenth line from the tenth, and the valid ones from the fifth.
    """
    sacrebleu, notes = import_extra("sacrebleu", "comet"), []
    full = Commonsense.of(graph, segmented=True)
    training, held = full.split(on)
    pairs = [((e.text, r), e.tails(r)) for e in held.events for r in RELATIONS if e.tails(r)]
    if not pairs or not training.events:
        raise SourceError(f"The graph has no {on} heads with tails. It needs at least 10 lines.")
    queries, references = map(list, zip(*pairs, strict=True))

    generators: dict[str, Generator] = {
        "commonest tail": MostFrequent(training.events),
        "nearest events, vote": NearestVote(training.events),
        "nearest events, consensus": NearestConsensus(training.events),
    }
    by_words = full.is_segmented
    if model is not None:
        generators["model"] = generator = (
            load(model, **decoding) if isinstance(model, str | PathLike) else model
        )
        by_words &= getattr(generator, "is_segmented", True)
        if seen := getattr(generator, "seen", lambda _: 0)([event.text for event in held.events]):
            notes.append(
                f"The model was trained on {seen:,} of these heads, so its figures flatter it."
            )
    outputs = [
        [found[0][0] if found else "" for found in each.answer(queries, 1)]
        for each in generators.values()
    ]

    by_characters = not by_words and any(
        japanese.needs_segmenting(japanese.joined(event)) for event, _ in queries
    )
    if by_characters:
        notes.append(
            "The text is not segmented, so BLEU is over characters, and is higher than over words."
        )

    def tokens(text: str) -> str:
        if by_characters:
            return " ".join(japanese.joined(text).replace(" ", ""))
        return japanese.normal(text)

    reference_streams = list(
        zip_longest(*([tokens(tail) for tail in tails] for tails in references))
    )
    bleu = sacrebleu.BLEU(tokenize="none", force=True, references=reference_streams)
    bert_scores = [None] * len(outputs)
    try:
        if bertscore:
            bert_scores = import_neural("bertscore").scores(outputs, references, bert_model)
    except MissingExtraError as error:
        notes.append(f"There is no BERTScore. {error}")

    systems = {}
    for name, system_outputs, bert in zip(generators, outputs, bert_scores, strict=True):
        tokenised = list(map(tokens, system_outputs))
        bigrams = [pair for text in tokenised for pair in pairwise(text.split())]
        systems[name] = {
            "bleu": bleu.corpus_score(tokenised, None).score,
            "bertscore": bert,
            "distinct": len(set(tokenised)) / len(tokenised),
            "distinct_bigrams": len(set(bigrams)) / max(len(bigrams), 1),
        }
    return CometEvaluation(len(held.events), len(queries), systems, notes)
