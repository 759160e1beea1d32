"""Keys under which terms with one value fall together, however they are written."""

import polars as pl

from kgneg.graph.namespaces import NAMESPACES
from kgneg.text.spelling import fold

SCHEMA_ORG = r"https?://(?:www\.)?schema\.org/"
DATED = "^[0-9]{4}-[0-9]{2}"
_ZONE = r"(z|[-+][0-9]{2}:[0-9]{2})"
_MOMENT = rf"^(?:([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})t)?([0-9]{{2}}:[0-9:.]+){_ZONE}?$"


def value_keys(names: pl.Series) -> pl.Series:
    """Ignores letter case, numeric type and the spelling of schema.org. Times are in UTC.

    >>> value_keys(pl.Series(["5", "5.0E0", "2020-03-13T01:00:00+01:00", "2020-03-13Z"])).to_list()
    ['5.0', '5.0', '2020-03-13', '2020-03-13']
    """
    keys = names.to_frame("name").select(fold(pl.col("name"))).to_series()
    keys = keys.str.replace(f"^{SCHEMA_ORG}", NAMESPACES["schema"])
    at = keys.str.contains(r"^[-+.]?[0-9]").arg_true()
    text = pl.col("name").str.replace(rf"^([0-9]{{4}}(?:-[0-9]{{2}}){{0,2}}){_ZONE}$", "$1")

    # A float would round long integers, which are mostly codes.
    short = pl.when(~text.str.contains("^[-+]?[0-9]{16,}$")).then(text)
    number = short.cast(pl.Float64, strict=False).replace(-0.0, 0.0).cast(pl.String)

    day, time, zone = (pl.col("parts").struct[place] for place in range(3))
    offset = zone.fill_null("z").replace("z", "+00:00")
    moment = pl.concat_str(day.fill_null("2000-01-02"), pl.lit("t"), time, offset)
    moment = moment.str.to_datetime("%Y-%m-%dt%H:%M:%S%.f%:z", strict=False)
    dated = moment.dt.to_string("%Y-%m-%dt%H:%M:%S%.f").str.strip_suffix("t00:00:00")
    moment = pl.when(day.is_null()).then(moment.dt.to_string("%H:%M:%S%.f")).otherwise(dated)

    typed = keys.gather(at).to_frame().with_columns(parts=text.str.extract_groups(_MOMENT))
    return keys.scatter(at, typed.select(pl.coalesce(number, moment, text)).to_series())


def periods(names: pl.Series, keys: pl.Series) -> pl.DataFrame:
    """Each date or time's index (`at`), beside that of each day, month or year it is `within`."""
    known = pl.DataFrame({"name": names, "key": keys}).with_row_index("at")
    dates = known.filter(pl.col("name").str.contains(DATED))
    starts = (dates.select("at", key=value_keys(dates["name"].str.head(n))) for n in (4, 7, 10))
    found = pl.concat(starts).join(known.select("key", within="at"), on="key")
    return found.filter(pl.col("at") != pl.col("within")).select("at", "within").cast(pl.Int64)
