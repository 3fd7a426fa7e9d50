"""A sweep's two fixed messages. Scripts match them, whatever language the process that ran the sweep spoke."""

import re
from functools import cache

from comporta.model.i18n import LANGUAGES, _, speaking
from comporta.model.messages import rewritten


def marked(gone: object, rows: object) -> str:
    """The message of a sweep that ran. Its numbers have no separators."""
    return _("{gone} of {rows} rows marked as deleted.", gone=gone, rows=rows)


def refused(reason: str) -> str:
    return _("Sweep refused: {reason}", reason=reason)


def retold(text: str) -> str:
    """A stored message in the reader's language, but for a refusal's reason. Any other text stays as it is."""
    for counts, prefix in _forms():
        if found := counts.fullmatch(text):
            return marked(*found.groups())
        if text.startswith(prefix):
            return rewritten(text, refused(text.removeprefix(prefix)))
    return text


@cache
def _forms() -> list[tuple[re.Pattern[str], str]]:
    forms = []
    for language in LANGUAGES:
        with speaking(language):
            forms.append((re.compile(re.escape(marked(0, 0)).replace("0", "([0-9]+)")), refused("")))
    return forms
