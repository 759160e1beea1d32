"""The text of a SPARQL query: its tokens, its names, and the place and cause of a syntax error."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, product

import pyoxigraph as ox

from kgneg.errors import QueryError
from kgneg.graph.namespaces import escaped

MAX_DEPTH = 200
_MOST_UNDERSCORES = 6
"""In a name with more, they are taken to be all spaces or all underscores."""
_TOKEN = re.compile(
    r"""(?P<string>\"\"\"(?:[^\\]|\\.)*?\"\"\"|'''(?:[^\\]|\\.)*?'''
                  |"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')
      | (?P<iri><[^<>"{}\s]*+>)
      | (?P<comment>\#[^\n]*)
      | (?P<variable>[?$]\w+|@[-\w]+|[0-9]+(?:[eE][-+]?[0-9]+)?)
      | (?P<url>https?://[^\s{}]*)
      | (?P<name>(?:\w[-\w]{0,99}+)?:(?:[-\w.:%]|\\.)*+)
      | (?P<word>\w+)
      | \S""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = """SELECT CONSTRUCT DESCRIBE ASK PREFIX BASE WHERE DISTINCT REDUCED FROM NAMED OPTIONAL
    FILTER UNION MINUS GRAPH BIND VALUES UNDEF EXISTS GROUP ORDER HAVING LIMIT OFFSET COUNT SAMPLE
    DESC CONTAINS REGEX"""
_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "COPY", "MOVE", "ADD", "WITH")
_CLOSING = {"{": "}", "(": ")", "[": "]"}
_DECLARATION = re.compile(r"PREFIX\s*([-\w]*):\s*<([^<>\s]*)>", re.IGNORECASE)
_PADDING = " " * 32
"""Longer than any keyword. Oxigraph reports the end of the longest one that it tried."""


def tokens(text: str) -> list[re.Match[str]]:
    """Each one's `lastgroup` is its kind. A `variable` may also be a number or a language tag."""
    return [token for token in _TOKEN.finditer(text) if token.lastgroup != "comment"]


def names_its_dataset(text: str) -> bool:
    return "from" in text.lower() and any(token[0].upper() == "FROM" for token in tokens(text))


def undeclared(text: str, prefixes: Mapping[str, str]) -> set[str]:
    used = {token[0].partition(":")[0] for token in tokens(text) if token.lastgroup == "name"}
    return used - {*prefixes, *dict(_DECLARATION.findall(text))}


def refuse_deep_nesting(text: str) -> None:
    if sum(map(text.count, _CLOSING)) > MAX_DEPTH:
        steps = ((t[0] in _CLOSING) - (t[0] in _CLOSING.values()) for t in tokens(text))
        if max(accumulate(steps), default=0) > MAX_DEPTH:
            raise QueryError(f"The query nests over {MAX_DEPTH} brackets deep. Flatten it.")


def with_stored_names(
    text: str, prefixes: Mapping[str, str], is_stored: Callable[[str], bool]
) -> str:
    """Spells entities and properties as the store does, where they are typed as people read them.

    An underscore in a name is `%5F` in its IRI, and SPARQL ends a prefixed name before a last dot.
    """
    own = (prefixes["entity"], prefixes["property"])
    declared = {**prefixes, **dict(_DECLARATION.findall(text))}

    def spelled(token: re.Match[str]) -> str:
        if token.lastgroup == "iri" and token[0][1:].startswith(own):
            start, _, local = token[0][1:-1].rpartition("/")
            found = (each for each in _spellings(local) if is_stored(f"{start}/{each}"))
            return f"<{start}/{next(found, local)}>"
        prefix, _, local = token[0].partition(":")
        if token.lastgroup != "name" or declared.get(prefix) not in own:
            return token[0]
        name = local.replace("\\", "")
        dots = len(name) - len(name.rstrip("."))
        for end in range(len(name) - min(dots, 4), len(name) + 1):
            for each in _spellings(name[:end]):
                if is_stored(declared[prefix] + each):
                    return f"{prefix}:{escaped(each)}{name[end:]}"
        return f"{prefix}:{escaped(name.rstrip('.'))}{'.' * dots}" if name == local else token[0]

    return _TOKEN.sub(spelled, text)


def _spellings(local: str) -> Iterator[str]:
    first, *rest = local.split("_")
    yield from (local, local.replace("_", "%5F"))
    if len(rest) <= _MOST_UNDERSCORES:
        for joins in product(("_", "%5F"), repeat=len(rest)):
            yield first + "".join(map(str.__add__, joins, rest))


def syntax_error(
    text: str, parsed: str, error: SyntaxError, prefixes: Mapping[str, str]
) -> QueryError:
    """`parsed` is the text as Oxigraph got it, with the same tokens in another spelling."""
    found = tokens(text)
    if not found:
        return QueryError("The query is empty. Try SELECT * { ?s ?p ?o } LIMIT 10.")
    if "variable that is unbound" in str(error):
        at = next(at for at, token in enumerate(found) if token[0].upper() == "SELECT")
        cause = "With GROUP BY or an aggregate, select only what is grouped or aggregated."
    else:
        stop = _first_unexpected(parsed, prefixes)
        at, cause = _cause(found, stop, undeclared(text, prefixes), error)
    start = found[at].start()
    line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
    return QueryError(
        f"The query is not valid SPARQL at line {line}, column {column}, "
        f"near {found[at][0][:60]!r}. {cause}"
    )


def _first_unexpected(text: str, prefixes: Mapping[str, str]) -> int:
    """The number of the token at which Oxigraph stops, or the count of all if it wants more."""
    padded, starts, end = "", [], 0
    for token in tokens(text):
        is_apart = token.start() > end or {padded[-1:], token[0]} & set(",;(){}")
        padded += _PADDING if is_apart else ""
        starts.append(len(padded))
        padded, end = padded + token[0].replace("\n", " "), token.end()
    try:
        with suppress(RuntimeError, OSError):
            # The last sign is never valid, so nothing is evaluated.
            ox.Store().query(f"{padded}{_PADDING}\n`", base_iri="x:/", prefixes=dict(prefixes))
    except SyntaxError as error:
        if place := re.match(r"error at 1:(\d+)", str(error)):
            return max(sum(start < int(place[1]) for start in starts) - 1, 0)
    return len(starts)


def _cause(
    found: list[re.Match[str]], stop: int, unknown: set[str], error: SyntaxError
) -> tuple[int, str]:
    """The first token at fault, and what to do about it."""
    opened, inside = list[int](), ""
    for at, token in enumerate(found[: stop + 1]):
        text, prefix = token[0], token[0].partition(":")[0]
        inside = found[opened[-1]][0] if opened else ""
        if token.lastgroup == "url":
            return at, "Put an IRI between < and >, with no spaces."
        if token.lastgroup == "name" and prefix in unknown:
            return at, f"Declare it as PREFIX {prefix}: <https://…>."
        if text in "\"'":
            return at, "This quotation is not closed."
        if text in "“”‘’":
            return at, 'Use straight quotes (").'
        if text.upper() in _UPDATES:
            return at, "Updates are refused. Change the facts with kgneg load."
        if text in _CLOSING:
            opened.append(at)
        elif text in _CLOSING.values():
            if not opened:
                return at, "Nothing is open here for it to close."
            if (closing := _CLOSING[found[last := opened.pop()][0]]) != text:
                return last, f"Close it with {closing}."
    if rule := re.search(r"expected (?:one of )?((?:BIND|[A-Z][a-z]+) [a-z][^,]+)", str(error)):
        return min(stop, len(found) - 1), f"{rule[1]}."  # such as a variable selected twice
    if stop < len(found):
        return stop, _unexpected(found[stop], inside)
    if opened:
        return opened[-1], f"Close it with {_CLOSING[found[opened[-1]][0]]}."
    return len(found) - 1, "The query ends too soon."


def _unexpected(token: re.Match[str], inside: str) -> str:
    word, keywords = token[0].upper(), _KEYWORDS.split()
    if token.lastgroup == "word" and word not in keywords:
        if close := difflib.get_close_matches(word, keywords, 1, 0.75):
            return f"Did you mean {close[0]}?"
        return "A name needs a prefix such as entity:, a variable a ?, and a text its quotes."
    if word == "," and not inside:
        return "Put only spaces between variables."
    advice = " Give each pattern three terms, and a dot after it." if inside == "{" else ""
    return f"It cannot stand here.{advice}"
