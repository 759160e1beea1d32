"""Which column names a table's rows, and which cells refer to other rows.

1. Column 0 names the rows, unless it holds a year or a category and another column has names.
2. If it holds ids, a column such as `name` or `title` gives their labels.
3. A column whose values are other rows' codes links to those rows.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from kgneg.errors import some
from kgneg.sources.table.grid import Grid
from kgneg.text.spelling import fold

_NAME_HEADER = r"(?:full |display |common |official |english )?(?:name|title|label)(?: en| common)?"
_QUALIFIED_NAME = (
    r"(?!(?:first|last|middle|given|family|sur|fore|nick|file|user|job)).+(?:name|title)"
)
_ID_HEADER = r"(?:.+ )?(?:id|uuid|key|code|no|nr|num|number|index|iso ?\d?|sku|isbn)|column 0|"
_TIME_HEADER = r"(?:.+ )?(?:year|date|season|decade)(?: .+)?"
_CATEGORY_HEADER = r"(?:.+ )?(?:category|type|class|group|kind|genre|region|continent|rank)"
_REFERENCE_HEADER = (
    r"(?:.+ )?(?:parent|manager|boss|supervisor|reports to|spouse|partner|father|mother|mentor"
    r"|predecessor|successor|evolves (?:from|to|into)|friend|neighbou?r|border|depends on)s?"
    r"(?: .*ids?)?"
)
_OWN_CODES_HEADER = r".*(?:lang|currenc).*"  # DE is a language as well as a country
_CODE = r"[A-Z][-_.A-Z0-9]{1,11}"
_NEARLY_ALL, _FEWEST_LINKS = 0.8, 3
NO_LINKS = pl.DataFrame(schema=dict.fromkeys(("property", "key", "entity"), pl.String))


@dataclass(frozen=True)
class NameColumns:
    entity: int = 0
    label: int | None = None


def choose(first: Grid, taken: Collection[int]) -> tuple[NameColumns, list[str]]:
    """Steps 1 and 2, from the first block of rows. The user has other plans for those `taken`."""
    headers = first.header or []
    words = [_words(header) for header in headers]
    if re.search("name|title", words[0]):
        return NameColumns(), []
    free = [column for column in range(1, len(words)) if column not in taken]
    named = [c for p in (_NAME_HEADER, _QUALIFIED_NAME) for c in free if re.fullmatch(p, words[c])]
    has_id_header = bool(re.fullmatch(_ID_HEADER, words[0]))
    is_time = bool(re.fullmatch(_TIME_HEADER, words[0])) and not has_id_header
    is_category = is_time or bool(re.fullmatch(_CATEGORY_HEADER, words[0]))
    if not named and not is_category:
        return NameColumns(), []

    own, height = first.cells.filter(column=0), first.cells["row"].n_unique()
    count = own["text"].n_unique()
    are_codes = own["text"].str.contains(rf"^(?:{_CODE}|\S*[0-9]\S*)$").all()
    for column in named or free[:10]:
        cells = first.cells.filter(column=column)
        texts, distinct = cells["text"], cells["text"].n_unique()
        if texts.str.contains(r"^.{0,120}$").sum() < _NEARLY_ALL * len(texts):
            continue
        if texts.str.contains(r"\p{L}").sum() <= _NEARLY_ALL * len(texts):
            continue
        pairs = own.join(cells, on="row").select("text", "text_right").n_unique()
        is_plain = words[column].endswith("name") and re.fullmatch(_NAME_HEADER, words[column])
        is_id = (has_id_header and pairs < 1.5 * count) or (are_codes and pairs <= count)
        if named and is_id and not is_time:
            if distinct >= (0.5 if is_plain else _NEARLY_ALL) * count:
                note = f"The ids in {headers[0]!r} are labelled by {headers[column]!r}"
                return NameColumns(0, column), [f"{note} (--entity-column 0)."]
        elif (
            cells.height == height
            and (is_plain or distinct >= _NEARLY_ALL * height)
            and distinct >= (_NEARLY_ALL if is_time or are_codes else 1.5) * count
            and pairs >= (0 if is_time else count + 1)
        ):
            note = f"The entities are named by {headers[column]!r}, not by {headers[0]!r}"
            return NameColumns(column), [f"{note} (--entity-column 0)."]
    better = [headers[c] for c in named if re.fullmatch(_NAME_HEADER, words[c])]
    if not better or not (are_codes or count < own.height):
        return NameColumns(), []
    note = f"The entities are the values of {headers[0]!r}"
    return NameColumns(), [f"{note}. For names, add --entity-column {better[0]!r}."]


def links(
    values: pl.DataFrame, entities: pl.DataFrame, samples: dict[int, list[str]], headers: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Step 3: the `entity` that each `property`'s `key` refers to. `samples` are of the cells."""
    found, notes = [NO_LINKS], list[str]()
    if "label" in entities:
        referring = [c for c in samples if re.fullmatch(_REFERENCE_HEADER, _words(headers[c]))]
        found.append(_to_ids(values, entities, referring))
    coded = [
        column
        for column, sample in samples.items()
        if 2 * sum(bool(re.search(rf"\b{_CODE}\b", text)) for text in sample) > len(sample)
        and not re.fullmatch(_OWN_CODES_HEADER, _words(headers[column]))
    ]
    if len(coded) < 2:
        return pl.concat(found), notes

    key, entity, target = pl.col("key"), pl.col("entity"), pl.col("target")
    values = values.filter(pl.col("column").is_in(coded))
    # A cell that holds more than codes might name a row in words, and the link would deny that.
    is_code = pl.col("text").str.to_uppercase().str.contains(f"^{_CODE}$")
    is_name = pl.col("text").is_in(entities["entity"].implode())
    values = values.filter((is_code | is_name).all().over("column"), is_code)
    cells = values.explode("rows").join(entities, left_on="rows", right_on="row")
    cells = cells.select("column", "property", "key", "entity").unique()
    is_identifying = (key.n_unique() == pl.len()) & (entity.n_unique() == pl.len())
    codes = cells.filter(
        is_identifying.over("column"), 2 * pl.len().over("column") > entities["entity"].n_unique()
    ).select("key", source="column", target="entity")
    matches = cells.with_columns(keys=key.n_unique().over("column")).join(codes, on="key")
    best = (
        matches.group_by("column", "source")
        .agg(pl.first("keys"), matched=key.n_unique(), own=(entity == target).mean())
        .filter(pl.col("matched") >= (_NEARLY_ALL * pl.col("keys")).clip(_FEWEST_LINKS))
        .filter(pl.col("own") < 0.5)
        .sort("column", -pl.col("matched").cast(pl.Int64), "source")
        .unique("column", keep="first", maintain_order=True)
    )
    for (source,), linked in best.group_by("source", maintain_order=True):
        names = some([headers[column] for column in linked["column"]])
        notes.append(
            f"The codes in {names} link to the rows that have them in {headers[source]!r}."
        )
    chosen = matches.join(best, on=["column", "source"], how="semi")
    found.append(chosen.select("property", "key", entity=target).unique().sort(pl.all()))
    return pl.concat(found), notes


def _to_ids(values: pl.DataFrame, entities: pl.DataFrame, referring: list[int]) -> pl.DataFrame:
    """A number is an id only in a `referring` column. Among ids, a label stands for its id."""
    text, column = pl.col("text"), pl.col("column")
    ids = values.filter(
        column.is_in(referring) | text.str.contains(r"\p{L}"),
        text.is_in(entities["entity"].implode()),
    )
    labelled = (
        entities.select("entity", name=fold(pl.col("label"))).unique().unique("name", keep="none")
    )
    others = values.filter(column.is_in(ids["column"].unique().implode()))
    others = others.join(ids, on=["column", "text"], how="anti").with_columns(name=fold(text))
    by_label = others.join(labelled, on="name").select(NO_LINKS.columns)
    return pl.concat([ids.select("property", "key", entity=text), by_label]).sort(pl.all())


def _words(header: str) -> str:
    """
    >>> _words("laureateID"), _words("name.common"), _words("#")
    ('laureate id', 'name common', '')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", header))).lower()
