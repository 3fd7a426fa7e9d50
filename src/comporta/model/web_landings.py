"""How variables, and the `${name}` of a loop, enter a URL, a header and a body. A value stays text in each."""

import html
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote, quote_plus

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import Placeholder, placeholders, plain, print_value

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)
_HOST = re.compile(r"\w+://[^/?#]*")


@dataclass(frozen=True)
class Mark:
    """A place in a text, and the value that goes there."""

    place: Placeholder
    value: Any
    looped: bool

    @property
    def text(self) -> str:
        """A list prints as its items with commas between, and a map as JSON."""
        name, format = self.place.name, self.place.format
        if isinstance(self.value, list | tuple):
            return ",".join(replace(self, value=item).text for item in self.value)
        return json_text(self.value) if isinstance(self.value, dict) else print_value(name, self.value, format)

    @property
    def typed(self) -> Any:
        """As JSON can hold it: a number, a list or a map stays one, and a date is text."""
        keeps = self.value is None or isinstance(self.value, int | float | Decimal | list | tuple | dict)
        return self.value if keeps and self.place.format is None else self.text


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, Any]
    loop: Mapping[str, Any] = field(default_factory=dict)

    def marks(self, text: str) -> Iterator[Mark]:
        for place in placeholders(text):
            if place.name in self.loop and text.endswith("$", 0, place.start):
                yield Mark(replace(place, start=place.start - 1), self.loop[place.name], looped=True)
            elif place.name in self.variables:
                yield Mark(place, self.variables[place.name], looped=False)

    def whole(self, text: str) -> Mark | None:
        """The mark that is all of the text."""
        mark = next(self.marks(text), None)
        return mark if mark and (mark.place.start, mark.place.end) == (0, len(text)) else None

    def fill(self, text: str, escape: Callable[[Mark, str], str] = lambda mark, _before: mark.text) -> str:
        """One pass: a value is never searched for more names. `escape` also gets the result so far."""
        result, position = "", 0
        for mark in self.marks(text):
            result += text[position : mark.place.start]
            result += mark.text if mark.place.raw else escape(mark, result)
            position = mark.place.end
        return result + text[position:]


def in_url(text: str, scope: Scope) -> str:
    text = text.strip()

    def escape(mark: Mark, before: str) -> str:
        if mark.place.start == 0:
            return mark.text
        if _HOST.fullmatch(before):
            return quote(mark.text, safe=":")
        # No encoding keeps these from naming another resource: servers read %2E as a dot.
        segment = before.rpartition("/")[2] + mark.text + scope.fill(re.split("[/?#]", text[mark.place.end :])[0])
        if "?" not in before and segment in ("", ".", ".."):
            raise DataError(
                _(
                    '{name} is "{value}", which cannot be a step of a URL\'s path.',
                    name=mark.place.name,
                    value=mark.text,
                ),
                _("Correct the value, or write {raw} if that is meant.", raw="{" + mark.place.name + ":raw}"),
            )
        return quote(mark.text, safe="", errors="surrogateescape")

    return scope.fill(text, escape)


def in_form(text: str, scope: Scope) -> str:
    return scope.fill(text, lambda mark, _before: quote_plus(mark.text, errors="surrogateescape"))


def in_xml(text: str, scope: Scope) -> str:
    return scope.fill(text, lambda mark, _before: html.escape(mark.text))


def in_json(text: str, scope: Scope) -> str:
    """Outside a string, text that is JSON values goes as it is, as in `[{IDS}]`; other text becomes a string."""

    def escape(mark: Mark, before: str) -> str:
        if '"' in _STRING.sub("", before):
            return json_text(mark.text)[1:-1]
        value = mark.typed
        return value if isinstance(value, str) and _is_json_values(value) else json_text(value)

    return scope.fill(text, escape)


def in_data(data: Any, scope: Scope) -> Any:
    """Of YAML maps and lists. A text that is just one name takes that value's type."""
    match data:
        case str():
            return mark.typed if (mark := scope.whole(data)) else scope.fill(data)
        case list():
            return [in_data(item, scope) for item in data]
        case dict():
            return {key: in_data(item, scope) for key, item in data.items()}
    return data


def _is_json_values(text: str) -> bool:
    try:
        return bool(json.loads(f"[{text}]", parse_constant=int))
    except (ValueError, RecursionError):
        return False


def json_text(value: Any) -> str:
    """Decimals keep their digits."""
    match value:
        case Mapping():
            return "{" + ",".join(f"{json_text(plain(key))}:{json_text(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(json_text, value)) + "]"
        case None:
            return "null"
        case int():
            return plain(value)
        case float() | Decimal() if math.isfinite(value):
            return plain(value)
    # Half a surrogate pair has no UTF-8, but JSON can spell it.
    return json.dumps(plain(value), ensure_ascii=False).encode(errors="backslashreplace").decode()
