"""How variables, and the `${name}` of a loop, enter a URL, a header and a body. A value stays text in each."""

import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.values import to_json
from comporta.model.variables import BoundSecret, EmptyCursor, Placeholder, placeholders, plain, print_value

_ESCAPED = re.compile(r"\\.", re.DOTALL)
_HOST = re.compile(r"\w+://[^/?#]*")


@dataclass(frozen=True)
class Mark:
    """A place in a text, and the value that goes there."""

    place: Placeholder
    value: Any
    looped: bool
    zone: tzinfo | None = None

    @property
    def text(self) -> str:
        """The value as text. A list has no space after its commas, which an API would take for part of a value."""
        if isinstance(self.value, list | tuple):
            return ",".join(replace(self, value=item).text for item in self.value)
        return print_value(self.place.name, self.place.shifted(self.value), self.place.format, self.zone)

    @property
    def typed(self) -> Any:
        """The value as JSON can hold it: a number, a list or a map stays one, and a date is text."""
        value = 0 if self.value == EmptyCursor(numeric=True) else self.value
        keeps = value is None or isinstance(value, int | float | Decimal | list | tuple | dict)
        return value if keeps and self.place.format is None else self.text


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, Any]
    loop: Mapping[str, Any] = field(default_factory=dict)
    zones: Mapping[str, tzinfo] = field(default_factory=dict)
    bound: Mapping[str, BoundSecret] = field(default_factory=dict)
    """Those of the variables that are bound. A request that is made of them must say so."""

    def opened(self) -> "Scope":
        """The scope with the values of its bound secrets, for making a request."""
        bound = {name: value for name, value in self.variables.items() if isinstance(value, BoundSecret)}
        values = {name: secret.value for name, secret in bound.items()}
        return replace(self, variables={**self.variables, **values}, bound=bound)

    def bound_in(self, data: Any) -> tuple[BoundSecret, ...]:
        """The bound secrets that a text names, or that nested maps and lists do."""
        if isinstance(data, list | dict) and self.bound:
            items = data.values() if isinstance(data, dict) else data
            return tuple({each.name: each for item in items for each in self.bound_in(item)}.values())
        names = [mark.place.name for mark in self.marks(data) if not mark.looped] if isinstance(data, str) else []
        return tuple(self.bound[name] for name in names if name in self.bound)

    def marks(self, text: str) -> Iterator[Mark]:
        for place in placeholders(text):
            if place.name in self.loop and text.endswith("$", 0, place.start):
                yield Mark(replace(place, start=place.start - 1), self.loop[place.name], looped=True)
            elif place.name in self.variables:
                yield Mark(place, self.variables[place.name], looped=False, zone=self.zones.get(place.name))

    def whole(self, text: str) -> Mark | None:
        """The mark that is all of the text."""
        mark = next(self.marks(text), None)
        return mark if mark and (mark.place.start, mark.place.end) == (0, len(text)) else None

    def fill(
        self,
        text: str,
        escape: Callable[[Mark, str], str] = lambda mark, _before: mark.text,
        around: Callable[[str], str] = str,
    ) -> str:
        """Put in the values, in one pass: none is searched for more names. `escape` also gets the result so far."""
        result, position = "", 0
        for mark in self.marks(text):
            result += around(text[position : mark.place.start])
            result += mark.text if mark.place.raw else escape(mark, result)
            position = mark.place.end
        return result + around(text[position:])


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
            name = mark.place.name
            raise DataError(
                _('{name} is "{value}", which cannot be a step of a URL\'s path.', name=name, value=mark.text),
                _("Correct the value, or write {raw} if that is meant.", raw="{" + name + ":raw}"),
            )
        return percent(mark.text)

    return scope.fill(text, escape)


def in_form(text: str, scope: Scope) -> str:
    return scope.fill(text, lambda mark, _before: percent(mark.text))


def in_pairs(pairs: Mapping[str, Any], scope: Scope) -> list[str]:
    """A map as the `name=value` pairs of a query or a form. A list repeats its name, and a null is left out."""

    def values(value: Any) -> list[str]:
        if isinstance(value, list):
            return [text for item in value for text in values(item)]
        if not isinstance(value, str):
            printed = to_json(in_data(value, scope)) if isinstance(value, dict) else plain(value)
            return [] if value is None else [percent(printed)]
        # An empty list stays an empty value: with no pair at all, the filter would be gone.
        if (mark := scope.whole(value)) and isinstance(mark.value, list | tuple) and mark.value:
            return [percent(replace(mark, value=item).text) for item in mark.value]
        return [scope.fill(value, lambda mark, _before: percent(mark.text), around=percent)]

    return [f"{percent(name)}={text}" for name, value in pairs.items() for text in values(value)]


def percent(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def in_xml(text: str, scope: Scope) -> str:
    return scope.fill(text, lambda mark, _before: html.escape(mark.text))


def in_json(text: str, scope: Scope) -> str:
    """Fill a JSON text. Outside a string, JSON values go as they are, as in `[{IDS}]`; other text is quoted."""

    def escape(mark: Mark, before: str) -> str:
        if _ESCAPED.sub("", before).count('"') % 2:
            return to_json(mark.text)[1:-1]
        value = mark.typed
        return value if isinstance(value, str) and _is_json_values(value) else to_json(value)

    return scope.fill(text, escape)


def in_data(data: Any, scope: Scope) -> Any:
    """Fill YAML maps and lists. A text that is just one name takes that value's type."""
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
