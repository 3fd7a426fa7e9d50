"""Keeps secrets out of text that came from elsewhere: a driver's error, a rendered query."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote, quote_plus

MASK = "***"
_PIECE = 6
"""An error may quote a line cut short, so any stretch of a secret this long is masked too."""
SECRET_NAME = re.compile(
    r"(api|app|access|subscription|\b)[-_]?key\b|token|secret|passw|senha|authorization|cookie|signature"
    r"|\b(sig|pwd|pass)\b",
    re.I,
)


class Redactor:
    def __init__(self) -> None:
        self._pieces: set[str] = set()
        self._short: set[str] = set()

    def add(self, secrets: Iterable[str | None]) -> None:
        for secret in filter(None, secrets):
            escaped = secret.replace("'", "''")
            in_sql = (escaped, escaped.replace("\\", "\\\\"), secret.replace('"', '""'))
            in_code = (json.dumps(secret)[1:-1], repr(secret)[1:-1], repr(secret.encode(errors="replace"))[2:-1])
            for form in (secret, *in_sql, *in_code, quote(secret), quote_plus(secret), quote(secret, safe="")):
                self._pieces.update(form[start : start + _PIECE].lower() for start in range(len(form) - _PIECE + 1))
                self._short.update(line for line in form.splitlines() if len(line.strip()) > 0 and len(line) < _PIECE)

    def __call__(self, text: str) -> str:
        hidden: set[int] = set()
        for start in range(len(text)) if self._pieces else ():
            if text[start : start + _PIECE].lower() in self._pieces:
                hidden.update(range(start, start + _PIECE))
        for secret in self._short:
            # As a whole word only, or it would blank out parts of ordinary ones.
            for found in re.finditer(rf"(?<!\w){re.escape(secret)}(?!\w)", text, re.IGNORECASE):
                hidden.update(range(*found.span()))
        stretches = groupby(enumerate(text), key=lambda place: place[0] in hidden)
        return "".join(MASK if masked else "".join(char for _place, char in chars) for masked, chars in stretches)
