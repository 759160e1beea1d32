"""A made-up Wikibase, written as JSON and as RDF from one description.

An item is its id and a list of claims. A claim is "P106 Q1", then perhaps a rank and qualifiers:
"P39 Q2 deprecated P580=1990". A value may also be somevalue, novalue, id:TEXT, a quantity
(120~Q7727), or a date (1999, 1999-05, 1999-05-05, or 2000/7 with Wikibase's precision).
"""

import hashlib
import json
import re

WIKIDATA = "http://www.wikidata.org/"
ONTOLOGY = "http://wikiba.se/ontology#"
XSD = "http://www.w3.org/2001/XMLSchema#"
RDF_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def claims(lines):
    for line in lines:
        property_, value, *rest = line.split()
        rank = next((word for word in rest if "=" not in word), "normal")
        yield property_, value, rank, [word.split("=") for word in rest if "=" in word]


def date(value):
    """Its year, month and day, with 0 for what is unknown, and its precision."""
    *parts, precision = re.fullmatch(r"(-?\d+)(?:-(\d+))?(?:-(\d+))?(?:/(\d))?", value).groups()
    return *(int(part or 0) for part in parts), int(precision or 8 + sum(map(bool, parts)))


def snak(property_, value):
    if value in ("somevalue", "novalue"):
        return {"snaktype": value, "property": property_, "datatype": "wikibase-item"}
    if value.startswith("id:"):
        datatype, data = "external-id", {"type": "string", "value": value[3:]}
    elif value[0] in "QP":
        datatype, data = "wikibase-item", {"type": "wikibase-entityid", "value": {"id": value}}
    elif "~" in value:
        amount, unit = value.split("~")
        quantity = {"amount": f"+{amount}", "unit": f"{WIKIDATA}entity/{unit}" if unit else "1"}
        datatype, data = "quantity", {"type": "quantity", "value": quantity}
    else:
        year, month, day, precision = date(value)
        time = {"time": f"{year:+05}-{month:02}-{day:02}T00:00:00Z", "precision": precision}
        datatype, data = "time", {"type": "time", "value": time}
    return {"snaktype": "value", "property": property_, "datavalue": data, "datatype": datatype}


def as_json(items, labels=None):
    """A dump: a list with an entity on each line."""
    lines = []
    for own in items | (labels or {}):
        statements = {}
        for property_, value, rank, qualifiers in claims(items.get(own, ())):
            statement = {"mainsnak": snak(property_, value), "rank": rank}
            statement["qualifiers"] = {by: [snak(by, when)] for by, when in qualifiers}
            statements.setdefault(property_, []).append(statement)
        named = (labels or {}).get(own, {})
        texts = {code: {"language": code, "value": text} for code, text in named.items()}
        kind = "property" if own[0] == "P" else "item"
        entity = {"type": kind, "id": own, "labels": texts, "claims": statements or []}
        lines.append(json.dumps(entity))
    return "[\n" + ",\n".join(lines) + "\n]\n"


def as_rdf(items, labels=None, base=WIKIDATA):
    """Full N-Triples, in which `wdt:` has only the best rank."""
    lines = []

    def say(subject, folder, property_, value):
        if value == "novalue":
            lines.append(f"{subject} {RDF_TYPE} <{base}prop/novalue/{property_}>")
            return
        detail = None
        if value == "somevalue":
            term = f"<{base}.well-known/genid/{len(lines)}>"
        elif value.startswith("id:"):
            term = f'"{value[3:]}"'
            kind = f"<{ONTOLOGY}propertyType> <{ONTOLOGY}ExternalId>"
            lines.append(f"<{base}entity/{property_}> {kind}")
        elif value[0] in "QP":
            term = f"<{base}entity/{value}>"
        elif "~" in value:
            amount, unit = value.split("~")
            term = f'"+{amount}"^^<{XSD}decimal>'
            detail = f"<{ONTOLOGY}quantityUnit> <{WIKIDATA}entity/{unit or 'Q199'}>"
        else:
            year, month, day, precision = date(value)
            year += year < 0 and precision >= 9
            text = f"{'-' * (year < 0)}{abs(year):04}-{month or 1:02}-{day or 1:02}T00:00:00Z"
            term = f'"{text}"^^<{XSD}dateTime>'
            detail = f'<{ONTOLOGY}timePrecision> "{precision}"^^<{XSD}integer>'
        lines.append(f"{subject} <{base}prop/{folder}/{property_}> {term}")
        if detail and folder != "direct":
            node = f"<{base}value/{hashlib.md5(value.encode()).hexdigest()}>"
            lines.append(f"{subject} <{base}prop/{folder}/value/{property_}> {node}")
            lines.append(f"{node} {detail}")

    for own, said in items.items():
        entity = f"<{base}entity/{own}>"
        preferred = {property_ for property_, _, rank, _ in claims(said) if rank == "preferred"}
        for number, (property_, value, rank, qualifiers) in enumerate(claims(said)):
            if rank == ("preferred" if property_ in preferred else "normal"):
                say(entity, "direct", property_, value)
            node = f"<{base}entity/statement/{own}-{number}>"
            lines.append(f"{entity} <{base}prop/{property_}> {node}")
            lines.append(f"{node} <{ONTOLOGY}rank> <{ONTOLOGY}{rank.title()}Rank>")
            say(node, "statement", property_, value)
            for by, when in qualifiers:
                say(node, "qualifier", by, when)
    for own, named in (labels or {}).items():
        lines += [f'<{base}entity/{own}> {LABEL} "{text}"@{code}' for code, text in named.items()]
    return "".join(f"{line} .\n" for line in lines)


def truthy(items):
    """N-Triples with only the `wdt:` triples."""
    return "".join(line for line in as_rdf(items).splitlines(True) if "/prop/direct/" in line)


def ids(negations):
    """Each negation as "Q1 P2 Q3"."""
    parts = ((n.entity, n.property, n.condition, n.value) for n in negations)
    return {" ".join(part.rpartition("/")[2] for part in row if part) for row in parts}


PERSON = ["P31 Q5", "P101 Q6"]
USUAL = ["P106 Q901", "P19 Q142", "P26 Q90", "P40 Q91", "P166 Q7", "P1066 Q92", "P214 id:1"]
KB = {
    **{f"Q{n}": [*PERSON, *USUAL] for n in (11, 12, 13)},
    # All that the usual people have follows for Q20, in one way or another.
    "Q20": [*PERSON, "P106 Q169470", "P19 Q93", "P184 Q92", "P166 Q8 preferred", "P166 Q7"],
    "Q169470": ["P279 Q94"],
    "Q94": ["P279 Q901", "P279 Q169470"],
    "Q93": ["P131 Q95"],
    "Q95": ["P131 Q96 preferred", "P131 Q142"],
    "Q90": ["P26 Q20"],
    "Q91": ["P22 Q20"],
    "P184": ["P1647 P1066"],
    "P22": ["P1696 P40"],
    "P26": ["P2302 Q21510862"],
    "Q21": [*PERSON, "P106 Q901 deprecated", "P19 somevalue", "P40 novalue", "P999 novalue"],
    "Q22": [
        *PERSON,
        "P26 novalue P580=2001",
        "P26 Q97",
        "P166 Q8 P40=novalue",
        "P19 novalue deprecated",
    ],
    "Q23": ["P31 Q5 deprecated", "P101 Q6"],
    "Q7": ["P17 Q142"],
    "Q8": ["P17 Q30"],
}
LABELS = {
    "Q20": {"en": "Twenty", "de": "Zwanzig", "mul": "XX"},
    "Q21": {"mul": "XXI", "fr": "Vingt et un"},
    "Q22": {"fr": "Vingt-deux"},
    "Q901": {"en": "scientist"},
    "P106": {"en": "occupation"},
    "P101": {"en": "field of work"},
}

MEASURES = {
    "P577": ["1999", "1999-05", "1999-05-05", "1999-06-06", "1994-02-03", "1990/8", "1850/7",
             "1871-03-18", "-44-03-15", "-50/7", "-250", "2015-07-08"],
    "P2047": ["120~Q7727", "2~Q25235", "90~Q7727"],
    "P1082": ["5~", "7~"],
}  # fmt: skip
MEASURED = {
    f"Q{property_[1:]}{at:02}": [f"P31 Q{property_[1:]}", f"{property_} {value}"]
    for property_, values in MEASURES.items()
    for at, value in enumerate(values)
}
MAY_BE_EQUAL = [
    {"1999", "1999-05", "1999-05-05", "1990/8"},
    {"1999", "1999-06-06", "1990/8"},
    {"1994-02-03", "1990/8"},
    {"1850/7", "1871-03-18"},
    {"-44-03-15", "-50/7"},
    {"120~Q7727", "2~Q25235"},
    {"90~Q7727", "2~Q25235"},  # units are not converted
]


def wrongly_measured(negations):
    """The pairs of MEASURES that are denied and may be equal, or are not denied and differ."""
    value_of = {own: said[1].split() for own, said in MEASURED.items()}
    denied = {
        (n.entity.rpartition("/")[2], n.property.rpartition("/")[2], n.value) for n in negations
    }
    wrong = []
    for own, (property_, value) in value_of.items():
        for other in set(MEASURES[property_]) - {value}:
            text = re.search(r'"\+?(.*)"', truthy({"Q1": [f"P1 {other}"]}))[1]
            may_be_equal = any({value, other} <= each for each in MAY_BE_EQUAL)
            if ((own, property_, text) in denied) == may_be_equal:
                wrong.append((value, other))
    return wrong
