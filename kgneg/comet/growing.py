"""`grow`: a language model proposes new tails from a few examples, as the graph's authors did."""

import random
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from kgneg import checks, progress
from kgneg.comet import prompts
from kgneg.comet.generation import MAX_TAILS, import_neural, parse_relations
from kgneg.comet.graph import FORMATS, Commonsense, GraphLike
from kgneg.errors import SourceError
from kgneg.options import File, Relation, listed
from kgneg.outputs import targets
from kgneg.sources.atomic import Event
from kgneg.text import japanese

_MAX_TAIL_CHARACTERS = 60


class Completer(Protocol):
    def complete(self, prompts: list[str]) -> list[str]:
        """A continuation of each prompt. It ends in a line break unless it was cut off."""


def grow(
    graph: GraphLike,
    *,
    model: File,
    url: str | None = None,
    events: str | Sequence[str] = (),
    relation: Relation | Sequence[Relation] | None = None,
    samples: int = 10,
    shots: int = 10,
    temperature: float = 0.7,
    seed: int = 0,
    output: File | None = None,
) -> Commonsense:
    """The graph with the proposals that paraphrase no tail of their event, marked as generated.

    `model` is a plain language model: a folder, a name on the hub, or its name at `url`. `events`
    limits the work to those heads, and adds any that are new. With `output`, the graph is written
    there, and a URL's answers are kept until then, so that the same call resumes.
    """
    checks.count("--samples", samples, MAX_TAILS)
    checks.count("--shots", shots, MAX_TAILS)
    checks.positive("--temperature", temperature)
    checks.seed(seed)
    relations, known = parse_relations(relation), Commonsense.of(graph)
    cache = None
    if output is not None and output != "-":
        targets.format_of(output, FORMATS)
        targets.check_writable(Path(output), known.inputs)
        cache = Path(f"{output}.checkpoint")
    if known.is_segmented:
        prompts.format_event("Xが走る", is_segmented=True)  # fails now if Juman++ is absent

    heads = {japanese.joined(event.text) for event in known.events}
    wanted = dict.fromkeys(japanese.joined(text) for text in listed(events) if text.strip())
    added = [
        Event({"event": prompts.format_event(text, known.is_segmented), "inference": {}})
        for text in wanted
        if text not in heads
    ]
    examples = {r: [event for event in known.events if event.tails(r)] for r in relations}
    if empty := [name for name, found in examples.items() if not found]:
        raise SourceError(
            f"The graph has no {empty[0]} tails to show as examples. Choose others with --relation."
        )
    completer: Completer
    if url:
        from kgneg.comet.remote import RemoteCompleter

        completer = RemoteCompleter(url, str(model), temperature, seed, cache)
    else:
        completer = import_neural("completion").LocalCompleter(
            model, temperature, seed, [tail for *_, tail in known.triples]
        )

    grown_events, proposed, kept = [*known.events, *added], 0, 0
    chosen = [
        at
        for at, event in enumerate(grown_events)
        if not wanted or japanese.joined(event.text) in wanted
    ]
    with progress.step("Growing", "proposals", len(chosen) * len(relations) * samples) as advance:
        for at, name in ((at, name) for at in chosen for name in relations):
            event, rng = grown_events[at], random.Random(f"{seed} {name} {grown_events[at].text}")
            completions = completer.complete(
                [_prompt(event, name, examples[name], shots, rng) for _ in range(samples)]
            )
            new = [
                prompts.format_event(tail, known.is_segmented)
                for tail in _new_tails(completions, event, name)
            ]
            grown_events[at] = event.with_generated(name, new)
            proposed, kept = proposed + samples, kept + len(new)
            advance(samples)
    note = f"Kept {kept:,} of {proposed:,} proposals. The rest were paraphrases or unfinished."
    grown = replace(known, events=grown_events, notes=[note])
    if output is not None:
        grown.write(output)
        if cache and url:
            shutil.rmtree(cache, ignore_errors=True)
    return grown


def _prompt(
    event: Event, relation: str, examples: list[Event], shots: int, rng: random.Random
) -> str:
    """A few-shot prompt. Each has its own random examples, so that the proposals differ."""
    drawn = rng.sample(examples, min(shots + 1, len(examples)))
    others = [each for each in drawn if each.text != event.text]
    lines = [
        f"{japanese.joined(each.text)} → {japanese.joined(rng.choice(each.tails(relation)))}。"
        for each in others[:shots]
    ]
    return "\n".join(
        [prompts.PROMPTS[relation].strip(), *lines, f"{japanese.joined(event.text)} →"]
    )


def _new_tails(completions: list[str], event: Event, relation: str) -> list[str]:
    """The completions that are finished and paraphrase neither the event nor any of its tails."""
    existing = [event.text, *event.tails(relation)]
    new: list[str] = []
    for text in completions:
        # A chat model may repeat the line, or put its answer in quotes.
        found = re.match(r"\s*(?:[^\n。]*→)?[ 「\"]*([^\n。」\"]*)[\n。」\"]", text)
        tail = japanese.joined(found[1]) if found else ""
        is_text = re.search(r"\w", tail) and tail.isprintable() and "\ufffd" not in tail
        is_well_formed = is_text and len(tail) <= _MAX_TAIL_CHARACTERS
        if is_well_formed and not any(
            japanese.are_paraphrases(tail, other) for other in existing + new
        ):
            new.append(tail)
    return new
