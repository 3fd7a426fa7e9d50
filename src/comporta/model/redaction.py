"""Keeps secrets out of text that came from elsewhere: a driver's error, a rendered query."""

import re
from collections.abc import Iterable
from urllib.parse import quote

MASK = "***"


class Redactor:
    def __init__(self) -> None:
        self._patterns: dict[str, str] = {}

    def add(self, secrets: Iterable[str | None]) -> None:
        for secret in filter(None, secrets):
            escaped = secret.replace("'", "''")
            for form in (secret, escaped, escaped.replace("\\", "\\\\"), secret.replace('"', '""'), quote(secret)):
                # A very short secret would otherwise blank out parts of ordinary words.
                self._patterns[form] = re.escape(form) if len(form) > 3 else rf"(?<!\w){re.escape(form)}(?!\w)"

    def __call__(self, text: str) -> str:
        longest_first = sorted(self._patterns, key=len, reverse=True)
        pattern = "|".join(self._patterns[form] for form in longest_first)
        return re.sub(pattern, MASK, text, flags=re.IGNORECASE) if pattern else text
