"""Forward chaining, for the rules that join several triples or make two terms the same.

Each new triple is matched once against each rule that mentions its property. Terms that are the
same share a representative, and when two clusters merge, only the smaller one's triples are added
again. So neither a long derivation nor a large cluster costs more than what it derives.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from kgneg import memory
from kgneg.errors import TooLargeError
from kgneg.graph.rules import SAME_AS, TYPE

Triple: TypeAlias = tuple[str, str, str]
Pattern: TypeAlias = tuple[int, str, int | str]
"""A triple in which numbers are variables."""
Binding: TypeAlias = dict[int | str, str]
MOST_DERIVED, _DERIVED_FROM_EACH = 1_000_000, 20
"""The reasoner may derive a million triples, and 20 more for each that it is given."""
_WATCHED_EVERY = 200_000


@dataclass(frozen=True, eq=False)
class Rule:
    body: Sequence[Pattern]
    """Each pattern shares a variable with the one before it."""
    head: Pattern
    key: Sequence[int] = ()
    """If given, the head's subjects are the same thing in all matches that agree on these."""


class Clusters:
    """Terms that name the same thing (union-find)."""

    def __init__(self, fixed: Collection[str]) -> None:
        """The `fixed` terms always represent their clusters."""
        self._parent: dict[str, str] = {}
        self._size = dict.fromkeys(fixed, 1 << 60)

    def find(self, term: str) -> str:
        while term in self._parent:
            term = self._parent[term]
        return term

    def merge(self, one: str, other: str) -> str | None:
        """Returns the term that ceases to be a representative, if any."""
        small, large = sorted(map(self.find, (one, other)), key=lambda t: self._size.get(t, 1))
        if small == large:
            return None
        self._parent[small] = large
        self._size[large] = self._size.get(large, 1) + self._size.pop(small, 1)
        return small

    def representatives(self) -> dict[str, str]:
        """Of each term that is not its own."""
        return {term: self.find(term) for term in self._parent}


class Reasoner:
    def __init__(
        self,
        rules: Iterable[Rule],
        superclasses: Mapping[str, Collection[str]],
        transitive: Collection[str],
        clusters: Clusters,
    ) -> None:
        """The reasoner adds to the `clusters`."""
        self._superclasses, self._transitive, self._clusters = superclasses, transitive, clusters
        self._triggers: defaultdict[object, list[tuple[Rule, int]]] = defaultdict(list)
        self._joined = set(transitive)
        for rule in rules:
            for at, (_, name, value) in enumerate(rule.body):
                self._triggers[name if isinstance(value, int) else (name, value)].append((rule, at))
                if isinstance(value, int) and len(rule.body) > 1:
                    self._joined.add(name)
        self._known: set[Triple] = set()
        self._waiting: list[Triple] = []
        self._mentions: defaultdict[str, list[Triple]] = defaultdict(list)
        self._values: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._subjects: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._first_with_key: dict[tuple[object, ...], str] = {}
        self._limit = MOST_DERIVED

    def derive(self, triples: Sequence[Triple]) -> set[Triple]:
        """The further triples that follow."""
        self._limit += _DERIVED_FROM_EACH * len(triples)
        for triple in triples:
            self._add(*triple)
        while self._waiting:
            subject, name, value = self._waiting.pop()
            for wider in self._superclasses.get(value, ()) if name == TYPE else ():
                self._add(subject, TYPE, wider)
            for trigger in (name, (name, value)):
                for rule, at in self._triggers.get(trigger, ()):
                    for binding in self._matches(rule, at, subject, value):
                        self._conclude(rule, binding)
        return self._known.difference(triples)

    def _matches(self, rule: Rule, at: int, subject: str, value: str) -> list[Binding]:
        """The matches of the body in which the pattern `at` has this subject and value."""
        start, _, end = rule.body[at]
        found = [{start: subject, end: value}] if start != end or subject == value else []
        for start, name, end in (*rule.body[at + 1 :], *rule.body[:at][::-1]):
            if not found:
                break
            if isinstance(end, str):
                found = [b for b in found if (b[start], name, end) in self._known]
            elif start in found[0]:
                found = [
                    b | {end: v} for b in found for v in self._values.get((b[start], name), ())
                ]
            else:
                found = [
                    b | {start: s} for b in found for s in self._subjects.get((b[end], name), ())
                ]
        return found

    def _conclude(self, rule: Rule, binding: Binding) -> None:
        start, name, end = rule.head
        subject, value = binding[start], end if isinstance(end, str) else binding[end]
        if not rule.key:
            self._add(subject, name, value)
        elif subject[0] in "<_":  # two literals for a functional property are just an error
            key = (rule, *(binding[each] for each in rule.key))
            self._add(subject, name, self._first_with_key.setdefault(key, subject))

    def _add(self, subject: str, name: str, value: str) -> None:
        subject, value = self._clusters.find(subject), self._clusters.find(value)
        if name == SAME_AS:
            if merged := self._clusters.merge(subject, value):
                for triple in self._mentions.pop(merged, ()):
                    self._add(*triple)
        elif (subject, name, value) in self._known:
            return
        elif name in self._transitive:
            ends = {value, *self._values[value, name]}
            for start in {subject, *self._subjects[subject, name]} - self._subjects[value, name]:
                for end in ends - self._values[start, name]:
                    self._insert((start, name, end))
        else:
            self._insert((subject, name, value))

    def _insert(self, triple: Triple) -> None:
        subject, name, value = triple
        self._known.add(triple)
        self._waiting.append(triple)
        self._mentions[subject].append(triple)
        self._mentions[value].append(triple)
        if name in self._joined:
            self._values[subject, name].add(value)
            self._subjects[value, name].add(subject)
        if len(self._known) > self._limit:
            raise TooLargeError(
                f"The ontology implies over {self._limit:,} triples, as a property chain or a "
                "transitive property does along a very long path. Leave out that axiom, or give "
                "a part of the graph."
            )
        if not len(self._known) % _WATCHED_EVERY:
            memory.watch()
