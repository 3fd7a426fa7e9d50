"""Translates messages with gettext. The English text is the key, and `locale/` holds the other languages."""

import locale
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files

from comporta.model.messages import Message, Span, filled

LANGUAGES = ("en", "pt_BR")
_chosen: str | None = None
_spoken: ContextVar[str | None] = ContextVar("language", default=None)


def choose_language(default: str | None = None) -> str:
    """Set the language of this process: `COMPORTA_LANG`, then `default`, then the locale."""
    global _chosen
    wishes = (os.environ.get("COMPORTA_LANG"), default, *map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")))
    wish = next(filter(None, wishes), None) or locale.getlocale()[0] or "en"
    _chosen = _nearest(wish)
    return _chosen


def _nearest(wish: str) -> str:
    return "pt_BR" if wish.lower().startswith(("pt", "portuguese")) else "en"


@contextmanager
def speaking(wish: str | None) -> Iterator[None]:
    """Set the language of this thread or task only, as a server does for each request."""
    token = _spoken.set(_nearest(wish) if wish else None)
    try:
        yield
    finally:
        _spoken.reset(token)


def language() -> str:
    return _spoken.get() or _chosen or choose_language()


@cache
def _catalogue(name: str) -> NullTranslations:
    if name == "en":
        return NullTranslations()
    with (files("comporta") / "locale" / f"{name}.mo").open("rb") as file:
        return GNUTranslations(file)


def _(message: str, /, **values: object) -> str:
    """Translate `message` and fill its `{fields}`. Without values, braces are left alone."""
    # For an empty message, gettext would give the catalogue's header.
    text = message and _with_labels(_catalogue(language()).gettext(message))
    return filled(text, **values) if values else text


def later(message: str) -> str:
    """Mark a constant for the catalogue; `_` translates it where it is shown."""
    return message


_LABELS = {
    "key_type: unique": later("“Unique key”"),
    "key_columns": later("“Key columns”"),
    "write_mode: upsert": later("“Update by key”"),
    "key_sweep": later("“Sync deletions”"),
    "max_loss": later("the brake's limit"),
    "load_type_column": later("“Cursor column” or “Window column”"),
}
"""What the web app's forms call the keys that messages name."""
_KEYS = re.compile(rf"(?<!{{)\b(?:{'|'.join(_LABELS)})\b")


def _with_labels(text: str) -> str:
    marks = [Span(key, instead=_(_LABELS[key])) for key in dict.fromkeys(_KEYS.findall(text))]
    return Message(text, marks) if marks else text


def number(value: int) -> str:
    text = f"{value:,}"
    return text.replace(",", ".") if language() == "pt_BR" else text


def tenths(value: float) -> str:
    text = f"{value:.1f}"
    return text.replace(".", ",") if language() == "pt_BR" else text


def rows(count: int) -> str:
    return _("1 row") if count == 1 else _("{count} rows", count=number(count))


def byte_size(count: int) -> str:
    unit, size = ("GB", 10**9) if count >= 10**10 else ("MB", 10**6) if count >= 10**7 else ("kB", 10**3)
    return f"{number(-(-count // size))} {unit}"
