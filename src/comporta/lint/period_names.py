"""Window variables that name one period's table, file or address, and so bound no rows."""

import re

from comporta.lint.texts import Text
from comporta.model.sql.cuts import WINDOW
from comporta.model.variables import Placeholder

_IN_A_NAME = re.compile(r"""(?:\b(?:FROM|JOIN)\s+|[\w"`\]]\.)["`\['\w./-]*$""", re.IGNORECASE)
_IN_A_CALL = re.compile(r"\b(?:FROM|JOIN)\s+(?:TABLE\s*\(\s*)?[\w.$]+\s*\([^()]*(?:\([^()]*)?$", re.IGNORECASE)
_A_START = re.compile(
    r"since|from|start|after|min|gte?\b|ini|desde|partir|(?<![a-z])de(?![a-z])|>|\bge\b", re.IGNORECASE
)


def names_one_period(texts: list[Text]) -> bool:
    """As `vendas_{StartDate:yyyyMM}` and `saldo('{EndDate}')` do. Given a longer window, they still read one period."""
    places = [(text, place) for text in texts for place in text.places if place.name in WINDOW]
    one_end = len({place.name for _text, place in places}) == 1
    return any(_names_one(text, place, one_end) for text, place in places)


def _names_one(text: Text, place: Placeholder, one_end: bool) -> bool:
    before = text.content[: place.start]
    if text.dialect:
        is_part = re.search(r"\b(?:EXTRACT|SUBSTRING|TRIM|DISTINCT)\b[^()]*\(?[^()]*FROM[^()]*$", before, re.IGNORECASE)
        is_name = _IN_A_NAME.search(before) and not (is_part and before.endswith("'"))
        return bool(is_name or (one_end and _IN_A_CALL.search(before)))
    if text.where[-1] == "Path":
        return True
    if text.node is None or text.node.kind != "HTTPRequest" or not one_end:
        return False
    parameter = re.split(r"[?&,{]", before)[-1].rsplit("/", 2)[-2:] if before else [str(text.where[-1])]
    return place.name == "EndDate" or not _A_START.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(parameter)))
