"""`--as wdno` and `--as quickstatements`: "has no value", in a Wikibase's own terms.

These become edits to a shared KB, so they are written only where

1. the source holds the whole item: a part of one cannot show that a statement is absent;
2. a thing of its kind can lack the property: a missing place of birth is a gap, however sure
   the model is.

A negation that a reviewer has confirmed needs neither.
"""

from typing import IO

import polars as pl

from kgneg.graph import wikibase
from kgneg.graph.namespaces import term
from kgneg.outputs.blocks import Block
from kgneg.outputs.models.base import IS_UNIVERSAL, Limit, SourceTriples
from kgneg.outputs.publication import Publication

REQUIRED = {
    "P31": "instance of", "P279": "subclass of",
    # people
    "P19": "place of birth", "P569": "date of birth", "P21": "sex or gender", "P22": "father",
    "P25": "mother", "P8810": "parent", "P1038": "relative", "P27": "country of citizenship",
    "P735": "given name", "P1477": "birth name", "P1559": "name in native language",
    "P103": "native language", "P1412": "languages spoken, written or signed",
    "P551": "residence", "P172": "ethnic group", "P1853": "blood type", "P1340": "eye color",
    "P1884": "hair color", "P2048": "height", "P2067": "mass",
    # Everyone who has died has these, and the living will.
    "P570": "date of death", "P20": "place of death", "P509": "cause of death",
    "P1196": "manner of death",
    # works and products
    "P50": "author", "P57": "director", "P58": "screenwriter", "P86": "composer",
    "P170": "creator", "P175": "performer", "P176": "manufacturer", "P178": "developer",
    "P136": "genre", "P186": "made from material", "P495": "country of origin",
    "P407": "language of work or name", "P364": "original language of film or TV show",
    "P577": "publication date", "P1476": "title", "P2047": "duration", "P2049": "width",
    "P2043": "length",
    # places, organisations and events
    "P17": "country", "P30": "continent", "P276": "location", "P625": "coordinate location",
    "P131": "located in the administrative territorial entity", "P421": "located in time zone",
    "P2044": "elevation above sea level", "P2046": "area", "P1082": "population",
    "P571": "inception", "P112": "founded by", "P740": "location of formation",
    "P580": "start time", "P585": "point in time",
    # taxa and substances
    "P171": "parent taxon", "P105": "taxon rank", "P225": "taxon name", "P274": "chemical formula",
}  # fmt: skip
"""What everything of its kind has. Another Wikibase's properties are known by these labels."""
OPTIONAL = {
    "P40": "child", "P26": "spouse", "P451": "unmarried partner", "P3373": "sibling",
    "P166": "award received", "P1411": "nominated for", "P102": "member of political party",
    "P463": "member of", "P39": "position held", "P140": "religion or worldview",
    "P69": "educated at", "P512": "academic degree", "P108": "employer", "P734": "family name",
    "P155": "follows", "P156": "followed by", "P47": "shares border with", "P36": "capital",
}  # fmt: skip
"""What a thing can lack, even if nearly everything in the source has it."""
_FEWEST_ITEMS, _NEARLY_ALL = 20, 0.95
"""Any other property is required in a class of so many items, if this share of them have it."""

_TYPE = term("rdf:type")
_PROPERTY, _VALUE = pl.col("property"), pl.col("value")
_IS_CONFIRMED = pl.col("verdict").eq_missing("confirmed")
UNSAFE_IN_A_COMMENT = r"[\p{C}\s*|]+"


def limits(rows: pl.DataFrame, source: SourceTriples) -> list[Limit]:
    facts = source.of_whole_items
    found = [
        Limit(IS_UNIVERSAL, "only a universal negation says that there is no value"),
        Limit(
            (pl.col("entity").is_in(facts["entity"].unique().implode()) | _IS_CONFIRMED)
            & _PROPERTY.str.contains(wikibase.DIRECT),
            "the source does not hold the whole item. Read it from a JSON or full RDF dump, or "
            "from an endpoint",
        ),
    ]
    for property_, label in (
        rows.select("property", "property_label").unique().sort(pl.all()).rows()
    ):
        stands = (property_ != _PROPERTY) | pl.col("asserted") | _IS_CONFIRMED
        if name := _name_in(REQUIRED, property_, label):
            reason = f"everything of its kind has {name!r}, so a missing one is a gap"
            found.append(Limit(stands, reason))
        elif not _name_in(OPTIONAL, property_, label):
            reason = f"nearly every item of their class has {label!r}, so a missing one is a gap"
            expected = _expected_to_have(property_, facts, source.everything)
            found.append(Limit(stands | ~pl.col("entity").is_in(expected.implode()), reason))
    return found


def _name_in(known: dict[str, str], property_: str, label: str | None) -> str | None:
    if property_.startswith(f"<{wikibase.WIKIDATA}"):
        return known.get(property_[:-1].rpartition("/")[2])
    return label if (label or "").lower() in known.values() else None


def _expected_to_have(property_: str, facts: pl.DataFrame, labels: pl.DataFrame) -> pl.Series:
    """The items of each class in which nearly all have the property, and none has `novalue`."""
    is_typing = (term("rdfs:label") == _PROPERTY) & _VALUE.str.starts_with('"instance of"')
    typing = [wikibase.direct(wikibase.WIKIDATA, "P31"), *labels.filter(is_typing)["entity"]]
    classes = facts.filter(_PROPERTY.is_in(typing)).select("entity", "value").unique()
    members = facts.select("entity").unique().join(classes, on="entity", how="left")

    def share(held: pl.DataFrame) -> pl.Expr:
        return pl.col("entity").is_in(held["entity"].implode()).mean().over("value")

    no_value = property_.replace("/prop/direct/", "/prop/novalue/")
    return members.filter(
        pl.len().over("value") >= _FEWEST_ITEMS,
        share(facts.filter(property=property_)) >= _NEARLY_ALL,
        share(facts.filter(property=_TYPE, value=no_value)) == 0,
    )["entity"]


def new_limits(rows: pl.DataFrame, source: SourceTriples) -> list[Limit]:
    """For edits, which must not repeat a statement."""
    return [*limits(rows, source), Limit(~pl.col("asserted"), "the source already says so")]


def wdno(published: Publication, _: SourceTriples) -> list[Block]:
    no_value = _PROPERTY.str.replace("/prop/direct/", "/prop/novalue/")
    return [Block(published.negations, pl.col("entity"), [("rdf:type", no_value)])]


def quickstatements(rows: pl.DataFrame, file: IO[bytes]) -> None:
    """The comment is for the reviewer, and becomes the edit's summary."""
    ids = {name: pl.col(name).str.extract("([^/]*)>$") for name in ("entity", "property")}
    names = [pl.coalesce(f"{name}_label", own) for name, own in ids.items()]
    claim = pl.format("{} has no {}", *names).str.replace_all(UNSAFE_IN_A_COMMENT, " ")
    line = pl.format(
        "{}\t{}\tnovalue /* {}, unlike {} of {} peers; confidence {} */\n",
        *ids.values(),
        *(claim, "support", "peers", pl.col("confidence").round(2)),
    )
    file.write(rows.select(line.str.join("")).item().encode())
