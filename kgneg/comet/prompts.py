"""The input formats of the published `nlp-waseda/comet-*` models."""

import re
import shutil
from functools import cache
from typing import Any

from kgneg.errors import MissingExtraError, import_extra
from kgneg.options import RELATIONS
from kgneg.text import japanese

PROMPTS = {
    "xNeed": "次の出来事に必要な前提条件は何ですか: ",
    "xEffect": "次の出来事の後に起こりうることは何ですか: ",
    "xIntent": "次の出来事が起こった動機は何ですか: ",
    "xReact": "次の出来事の後に感じることは何ですか: ",
}
"""T5's prefixes. GPT-2 reads the segmented event, and then the relation's name as one token."""


def parse(text: str) -> tuple[str, str | None]:
    """The event, and the relation if the text names one.

    >>> parse("Ｘ が 走る xEffect"), parse("次の出来事が起こった動機は何ですか：Xが走る")
    (('X が 走る', 'xEffect'), ('Xが走る', 'xIntent'))
    """
    text = japanese.normal(text)
    for relation in RELATIONS:
        if (event := re.sub(f"(?i)^{PROMPTS[relation].strip()}|{relation}$", "", text)) != text:
            return event.strip(), relation
    return text, None


def format_event(event: str, is_segmented: bool) -> str:
    """Segmented into words or not, to match the text that a model was trained on."""
    if not is_segmented:
        return japanese.joined(event)
    if japanese.needs_segmenting(event):
        wide = japanese.normal(event).replace("X", "Ｘ")  # as in the published graph
        event = " ".join(word.text for word in _jumanpp().apply_to_sentence(wide).morphemes)
    return japanese.normal(event)


@cache
def _jumanpp() -> Any:
    if not shutil.which("jumanpp"):
        raise MissingExtraError(
            "This model reads events that Juman++ has segmented, and jumanpp is not on the PATH. "
            "Install it from https://github.com/ku-nlp/jumanpp (on macOS: brew install jumanpp), "
            "or put spaces between the words: X が 本 を 読む"
        )
    return import_extra("rhoknp", "comet").Jumanpp(skip_sanity_check=True)
