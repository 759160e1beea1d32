"""From a property's label to the verb phrase that denies it.

1. A label that starts with a verb is negated: "borders" gives "does not border".
2. A participle, an adjective or a noun with a preposition follows "is not" or "was not".
3. Another noun phrase is something had: "does not have French as an official language".
4. Common nouns have a verb of their own: a currency is used, and an award is received.
5. Any other label is quoted: "does not have Water under “Type1”".
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from kgneg.text.wording import english
from kgneg.text.wording.english import PREPOSITIONS

_WORD = r"[A-Za-z]+(?:-[A-Za-z]+)*,?"
_WHEN_OR_WHERE = "(?:place|city|town|country|state|region|date|year)"
_IDIOMS = {
    rf"born(?: in| on)?|birth ?{_WHEN_OR_WHERE}|{_WHEN_OR_WHERE} of birth": "was not born in {}",
    rf"died(?: in| on)?|death ?{_WHEN_OR_WHERE}|{_WHEN_OR_WHERE} of death": "did not die in {}",
    "release (?:date|year)|(?:date|year)(?: of)? released?": "was not released in {}",
    "cause of death|death cause|died of": "did not die of {}",
    "place of burial|burial place": "was not buried in {}",
    "(?:place of )?residence": "did not live in {}",
    "citizen|(?:country of )?citizenship": "is not a citizen of {}",
    "country of origin": "is not from {}",
    "continent|(?:sub ?)?region": "is not in {}",
    "headquarter(?: location)?": "is not headquartered in {}",
    "occupation|profession|job|isa|is a|instance of": "is not {a}{}",
    "type": "is not of type {}",
    "gender|sex(?: or gender)?": "is not {}",
    "member of .+|membership|(?:political )?party": "is not a member of {}",
    "employer": "did not work for {}",
    "field of work": "did not work in {}",
    "alma mater": "was not educated at {}",
    "(?:award|prize|honou?r)(?: received)?": "did not receive {}",
    "medal": "did not win {}",
    "position held": "did not serve as {}",
    "currency": "does not use {the}{}",
    "(?:musical )?instrument": "does not play {the}{}",
    "language spoken|spoken language": "does not speak {}",
    "language spoken, written,? or signed": "does not speak, write or sign {}",
    "share border with": "does not share a border with {}",
    "diplomatic relation": "has no diplomatic relations with {}",
    "director": "was not directed by {}",
    "author": "was not written by {}",
    "creator": "was not created by {}",
    "publisher": "was not published by {}",
    "spouse": "was not married to {}",
}
"""By a label in the singular. {a} and {the} are articles that a common noun needs."""


@dataclass(frozen=True)
class Phrase:
    value: str
    """Denies the value that goes at {}."""
    any: str
    """Denies every value. "whose country is Chile" may follow."""
    yes: str
    """Denies a property of yes and no."""
    range: str
    """Denies the range that goes at {}. {of} is the preposition before "120 or more"."""


@lru_cache(maxsize=4096)
def phrase(label: str) -> Phrase:
    """
    >>> phrase("memberOf").value, phrase("is_landlocked").yes, phrase("awards").any
    ('is not a member of {}', 'is not landlocked', 'has no awards')
    """
    name = "“" + label.replace("{", "(").replace("}", ")") + "”"
    quoted = Phrase(
        f"does not have {{}} under {name}",
        f"has nothing under {name}",
        f"is not marked {name}",
        f"does not have a value {{of}}{{}} for {name}",
    )
    words = english.words_of(label)
    if not words or not all(re.fullmatch(_WORD, word) for word in words):
        return quoted
    found = replace(quoted, **_derived(words))
    plain = " ".join(english.singular(word) for word in words[words[0] == "has" :])
    idiom = next((said for each, said in _IDIOMS.items() if re.fullmatch(each, plain)), None)
    if not idiom:
        return found
    if re.match("(?:was not (?:born|released)|did not die) in", idiom):
        found = replace(found, range=idiom.replace("in {}", "{in}{}"))
    has_no_noun = words[0] in ("born", "died", "citizen", "isa", "shares")
    return replace(found, value=idiom, any=quoted.any if has_no_noun else found.any)


def _derived(words: list[str]) -> dict[str, str]:
    """The fields of a `Phrase` that the rules can fill."""
    first, *rest = words
    if first in ("is", "was") and rest:
        said = _with_object(f"{first} not", rest) if rest[-1] in PREPOSITIONS else {}
        own = _derived(rest) if rest[0] not in ("a", "an", "the") else {}
        is_described = english.is_adjective(rest[-1]) or rest[0] in {"a", "an", *PREPOSITIONS}
        yes = " ".join(rest) if is_described else _a(rest)
        is_noun = own.get("value", "").startswith(("is not a ", "is not an "))
        return (own if is_noun else said) | {"yes": f"{first} not {yes}"}
    if first == "has" and rest:
        if english.is_participle(rest[0]) and (len(rest) == 1 or rest[1] in PREPOSITIONS):
            return _with_object("has not", rest)
        rest = rest[1:] if rest[0] in ("a", "an") and rest[1:] else rest
        return _noun(rest, is_sure=True) | {"yes": f"has no {' '.join(rest)}"}
    if first == "can" and rest:
        return _with_object("cannot", rest)
    if verb := english.base_of_verb(first):
        return _with_object("does not", [verb, *rest])

    lead = rest[0] if first.endswith("ly") and rest else first
    after = words[words.index(lead) + 1 :]
    if english.is_participle(lead) and (not after or after[0] in PREPOSITIONS):
        be = "is not" if lead in english.STATES else "was not"
        if not after:  # "directed" takes an object, "founded" a date, and "married" a yes
            done = " ".join(words)
            has = "has" if lead in english.INTRANSITIVE else "is"
            return {"yes": f"{has} not {done}", "range": f"{be} {done} {{in}}{{}}"}
        return _with_object("has not" if lead in english.INTRANSITIVE else be, words)
    if {"is", "has", "also", "as", "not"}.intersection(words):  # a clause, and no noun phrase
        return {}
    if words[:2] == ["member", "of"]:
        return _with_object("is not a", words)
    if first in ("present", "active", "adjacent") and PREPOSITIONS.intersection(rest[:1]):
        return _with_object("is not", words)
    if first in PREPOSITIONS:
        return {"yes": f"is not {' '.join(words)}"}
    if words[-1] not in PREPOSITIONS:
        return _noun(words, is_sure=len(words) > 1)
    if english.is_plural(words[-2]) or words[-2] in PREPOSITIONS:
        return {}
    if english.is_participle(words[-2]):  # its subject comes first
        return {}
    if words == ["opposite", "of"]:
        return _with_object("is not the", words)
    if english.is_adjective(words[-2]) or words == ["part", "of"]:
        return _with_object("is not", words)
    is_relation = words[-1] in ("of", "in") and (words[-1] == "of" or not english.is_verb(first))
    return _with_object(f"is not {english.indefinite(first)}", words) if is_relation else {}


def _with_object(negation: str, words: list[str]) -> dict[str, str]:
    """The words may end in a noun for the value, as in "located in time zone"."""
    cut = max(at for at, word in enumerate(words) if word in PREPOSITIONS or not at) + 1
    verb = re.sub(
        r"^(does not \w+) (?!the |an? |part |out )(\w+ of)$",
        r"\1 the \2",
        " ".join([negation, *words[:cut]]),
    )
    yes = {"yes": " ".join([negation, *words])}
    if not (noun := [word for word in words[cut:] if word not in ("the", "a", "an")]):
        anything = {"by": "anyone", "at": "any place"}.get(words[-1], "anything")
        return yes | {"value": f"{verb} {{}}", "any": f"{verb} {anything}"}
    kind = " ".join([*noun[:-1], english.singular(noun[-1])])
    return yes | {"value": f"{verb} the {kind} {{}}", "any": f"{verb} any {kind}"}


def _noun(words: list[str], is_sure: bool) -> dict[str, str]:
    follows = (at for at, w in enumerate(words) if w in PREPOSITIONS or english.is_participle(w))
    at = next(filter(None, follows), len(words)) - 1
    head, noun = words[at], " ".join(words)
    if english.is_adjective(words[-1]) and at == len(words) - 1 and not head.endswith("ing"):
        return {"yes": f"is not {noun}"}
    if words[-1] in PREPOSITIONS:
        return {}
    said = {"yes": f"is not {_a(words)}" if english.is_person(head) else f"has no {noun}"}
    may_be_verb = not is_sure or english.base_of_verb(head)
    if english.is_plural(head) and may_be_verb and not english.is_surely_noun(head):
        return said
    if english.is_uncountable(head) or (noun == head and head.endswith("ing")):
        return said
    one = _a([*words[:at], english.singular(head), *words[at + 1 :]])
    amount = f"{{}} {noun}" if english.is_plural(head) else f"{one} {{of}}{{}}"
    return said | {
        "value": f"does not have {{}} as {one}",
        "any": f"has no {noun}",
        "range": f"does not have {amount}",
    }


def _a(words: list[str]) -> str:
    return " ".join([english.indefinite(words[0]), *words])
