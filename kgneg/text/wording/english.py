"""As much English as a property's label needs: word classes, inflection and articles.

A word that is in no list and has no telling ending is taken for a noun.
"""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = _set(
    "about after against along among around as at before between by during for from in inside "
    "into near next of on onto out over per through to under up upon via with within without"
)
_VERBS = _set(
    "accept act affect allow appear apply assess attend belong border buy carry cause cite "
    "come compete complicate connect consist contain cover create cross depend depict derive "
    "describe develop diagnose direct dislike disrupt drink drive eat employ enable evolve exhibit "
    "export flow fly follow give go govern grow hate hold implement import include indicate "
    "influence inhibit interact interconnect involve know lead lie like live love make manage "
    "measure meet mention need occur offer operate own participate perform play practice practise "
    "precede prefer prevent produce provide publish read receive refer regulate replace represent "
    "require run sell serve share speak study succeed supply support surround take teach treat "
    "use visit want wear win work write"
)
_PARTICIPLES = _set(
    "born bought built buried chosen drawn driven found given grown held known led made paid "
    "seen sent shot shown sold spoken sung taken taught won worn written"
)
STATES = _set(
    "affiliated associated based composed connected contained depicted derived described included "
    "interested known licensed linked listed located made married owned practiced practised "
    "related represented situated spoken supported used"
)
"""Participles that take "is". The others take "was"."""
INTRANSITIVE = _set(
    "acted appeared collaborated competed graduated lived moved participated performed played "
    "served starred studied taught voted worked churned died passed survived"
)
_ADJECTIVES = _set(
    "absent active adjacent adult alive aquatic available blind close complete current dead "
    "different domestic electric equal equivalent extinct female fit free fruity hard hot legal "
    "legendary local male military modern native new next nutty online open opposite organic "
    "present private public rare remote responsible rural safe salty same secure similar soft "
    "sour sweet urban valid vegan vegetarian wild airborne"
)
_ADJECTIVE = (
    r".{3,}(?:free|able|ible|ous|less|ful|ive|ical|onal|rnal|cial|tal|dent|ing|[bcdfhkmpwz]y)"
)
_NOT_ADJECTIVE = (
    r".*(?:ncy|acy|icy|phy|omy|body|study|drive|president|student|resident|incident|accident"
    r"|hospital|capital|parking|heating|building|conditioning|ceiling|rating|training|vegetable)"
)
_PERSON = r"member|person|citizen|student|resident|president|veteran|winner|\w+ist|\w+[kny]er"
_SURE_PLURAL = (
    r".*(?:[st]ion|ment|[ae]nce|ist|[^v]er|[st]or|age|ing|ship|ism|ture|[tcr]ie|type|name|word)s"
    r"|(?:award|child|class|colour|color|friend|genre|hobbie|ingredient|item|neighbou?r|medal|part"
    r"|prize|product|role|skill|sport|subject|symptom|tag|team|topic|tool|goal|point|vote|work)s"
)
_TAKES_THE = _set(
    "Academy Agency Alliance Area Army Association Award Bank Church Commission Committee "
    "Commonwealth Community Confederation Convention Corps Council Cross Cup Emirates Empire "
    "Federation Force Forum Foundation Fund Institute Institution Islands Kingdom League Medal "
    "Nations Navy Order Organisation Organization Party Prize Republic Society States Treaty Union "
    "Americas Bahamas Caribbean Netherlands Philippines EU OECD UK UN US USA USSR"
)
_TAKES_THE_BEFORE_OF = _set(
    "Center Centre College Department Hall House Legion Museum School University"
)
_SHORT_WORDS = _set("a am an as at be by co do ex go if in is it my no of on or so to up we")


def words_of(label: str) -> list[str]:
    """
    >>> words_of("isMemberOf"), words_of("/film/Country_of_origin"), words_of("unMember")
    (['is', 'member', 'of'], ['country', 'of', 'origin'], ['UN', 'member'])
    """
    label = re.sub(r"^(?:/|\w+:)(?:\S*[/#])?(?=\S+$)|\(s\)", "", label.strip())
    label = label.lower() if label.isupper() and len(label) > 4 else label
    words = re.sub("_" if " " in label else "(?<=[a-z])(?=[A-Z])|_", " ", label).split()
    # Among lower-case words, a capital after the first word marks a name.
    has_names = " " in label and any(w.islower() and w not in PREPOSITIONS for w in words)
    words = [
        w.lower() if w.istitle() and not (at and has_names) else w for at, w in enumerate(words)
    ]
    return [w.upper() if len(w) == 2 and w not in _SHORT_WORDS else w for w in words]


def base_of_verb(word: str) -> str | None:
    """
    >>> [base_of_verb(word) for word in ("studies", "co-occurs", "analyzes", "symptoms")]
    ['study', 'co-occur', 'analyze', None]
    """
    for ending, base in (("ies", "y"), ("es", ""), ("s", "")):
        stem = word.removesuffix(ending) + base
        is_verb = stem.rpartition("-")[2] in _VERBS or re.fullmatch(r".{4,}(?:[iy]ze|ify)", stem)
        if word.endswith(ending) and is_verb:
            return stem
    return None


def third_person(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + (
        "es" if re.search("(?:[sxo]|[cs]h)$", verb) else "s"
    )


def is_verb(word: str) -> bool:
    return word in _VERBS


def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or bool(re.fullmatch(r"(?!hundred).+[^e]ed", word) and word[3:])


def is_adjective(word: str) -> bool:
    has_ending = re.fullmatch(_ADJECTIVE, word) and not re.fullmatch(_NOT_ADJECTIVE, word)
    return word in _ADJECTIVES or is_participle(word) or bool(has_ending)


def is_person(noun: str) -> bool:
    return bool(re.fullmatch(_PERSON, noun))


def is_uncountable(noun: str) -> bool:
    return bool(
        re.fullmatch(r".{3,}(?:ness|ware|ics)|education|equipment|information|data|music", noun)
    )


def is_plural(noun: str) -> bool:
    return bool(re.fullmatch(r"[a-z-]{2,}(?<![sui])(?<!ic|ia)(?<!serie|pecie)s|children", noun))


def is_surely_noun(plural: str) -> bool:
    """A lone word in -s could also be a verb."""
    return plural == "children" or bool(re.fullmatch(_SURE_PLURAL, plural))


def singular(noun: str) -> str:
    """
    >>> [singular(noun) for noun in ("currencies", "classes", "movies", "status")]
    ['currency', 'class', 'movie', 'status']
    """
    if not is_plural(noun):
        return noun
    noun = re.sub(r"(?<!mov|ook)ies$", "y", noun)
    return re.sub(r"(?:(?<=ss|sh|ch)|(?<=x))es$|s$|(?<=child)ren$", "", noun)


def indefinite(phrase: str) -> str:
    """
    >>> [indefinite(each) for each in ("actor", "university teacher", "HP", "UN member", "heir")]
    ['an', 'a', 'an', 'a', 'an']
    """
    if re.match(r"[A-Z]{1,3}\b", phrase):
        return "an" if phrase[0] in "AEFHILMNORSX" else "a"
    vowel = r"(?i)(?!eu|one\b|uni(?![mn])|u[bkrst][aeiour])[aeiou]|heir|hono|hour|8"
    return "an" if re.match(vowel, phrase) else "a"


def takes_the(name: str) -> bool:
    """
    >>> [takes_the(each) for each in ("European Union", "University of Oslo", "Yale University")]
    [True, True, False]
    """
    start, *rest = re.split(r" (?:of|for|in|on) ", name, maxsplit=1)
    head = start.rpartition(" ")[2]
    if not name[:1].isupper() or re.search(r"^(?:The|An?) |(?<!People)['’]s |,", start):
        return False
    return head in _TAKES_THE or (bool(rest) and head in _TAKES_THE_BEFORE_OF)
