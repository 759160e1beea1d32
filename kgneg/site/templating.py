"""The Jinja environment of the site's templates."""

import re
from functools import cache

import jinja2
from markupsafe import Markup, escape

from kgneg.text.layout import counted


@cache
def templates() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("kgneg.site"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {
        "counted": counted,
        "commas": "{:,}".format,
        "percent": _percent,
        "stressed": _stressed,
    }
    return found


def _percent(share: float) -> str:
    """Only certainty reads as 100%.

    >>> _percent(0.9996), _percent(1), _percent(0.004)
    ('>99%', '100%', '<1%')
    """
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


@cache
def _stressed(words: str) -> Markup:
    """The words with their first "not" or "no" marked."""
    marked = r'<span class="not">\g<0></span>'
    return Markup(re.sub(r"\b(?:not|no|never)\b", marked, str(escape(words)), count=1))
