"""Finds the passwords and tokens that are typed into a body, and the references that stand for them once stored."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from comporta.model.bodies import Where, at, maps
from comporta.model.i18n import _
from comporta.model.secrets import REFERENCE
from comporta.model.values import Body
from comporta.model.variables import looks_like_variable, placeholders

HTTP = "HTTPRequest"
OF_TENANT, OF_FLOW, NOTIFY = "variables", "development_variables", "notify"
"""The options of those that are in no node."""

_IN_BRACES = re.compile(rf"\{{({REFERENCE.pattern})\}}")
_HEADER = re.compile(r"authorization|cookie|token|secret|passw|senha|signature|key$|^x-auth", re.IGNORECASE)
_FIELD = re.compile(
    r"((api|app|access|subscription|private|secret|auth)[-_]?key|token|secret|passw(or)?d|senha|authorization"
    r"|signature|^(key|sig|pwd|pass))$",
    re.IGNORECASE,
)
_AFTER_SCHEME = re.compile(r"\A\s*(?:(?:Bearer|Basic|Token|ApiKey) +)?(?P<value>.*)", re.IGNORECASE | re.DOTALL)
_URL = re.compile(r"\s*[\w+\0]+://")
_PASSWORD = re.compile(r"\A[^/?#]*//[^/?#:]*:(?P<value>[^/?#]+)@")
# As `logins` reads one: to the last @.
_DATABASE_PASSWORD = re.compile(
    r"\A\s*(?:postgres|mysql|sqlserver|oracle|firebird|informix|iris|odbc)[\w+]*://[^:/]*:(?P<value>.+)@", re.I | re.S
)
# Not a place for one, as in "postgresql://%s:%s@%s".
_PASSWORD_IN_TEXT = re.compile(r"""://[^\s/?#:'"]*:(?!%s@|%\(|\*+@)(?P<value>[^\s/?#'"{]+)@""")
_PAIR = re.compile(r"(?:\A|[?&])(?P<name>[\w.-]+)=(?P<value>[^&#]*)")
_MEMBER = re.compile(r'"(?P<name>[\w.-]+)"\s*:\s*"(?P<value>(?:[^"\\]|\\.)*)"')
_ELEMENT = re.compile(r"<(?:\w+:)?(?P<name>\w+)(?: [^<>]*)?>(?P<value>[^<]*)</")
_BESIDE_VARIABLES = re.compile(r"(?<![^\W_])[^\W_]{6,}+(?!=[^=]|=\Z)")


class Spot(NamedTuple):
    """A secret in a body: its text, or the reference that stands for it."""

    where: Where
    start: int
    end: int
    option: str
    """Such as `Auth.Password`, or `URL#password` for a part of a text. A reference holds in no other."""
    value: Any
    name: str | None = None
    """Of the reference; None for typed text."""


class _Slot(NamedTuple):
    """A stretch of a text that is for a secret."""

    start: int
    end: int
    label: str = ""
    shortest: int = 1


def references(value: Any) -> set[str]:
    """The names of those anywhere in it."""
    return set(_IN_BRACES.findall(str(value)))


def advice(spot: Spot) -> str:
    """For a reference that leads to no secret, or to one that may not go there."""
    return _("Write the secret again in place of {reference}, or name a secret variable.", reference=spot.value)


def spots(kind: str, body: Body) -> Iterator[Spot]:
    """The body may not have been validated yet."""
    if kind == "flow":
        for index, node in maps(body.get("nodes"), "Processors"):
            yield from in_options(node.get("kind"), node.get("options"), ("nodes", "Processors", index, "options"))
        for index, item in maps(body, OF_FLOW):
            yield from in_text(item.get("value"), OF_FLOW, (OF_FLOW, index, "value"))
    elif kind == "variables":
        for index, item in maps(body, "items"):
            others = [("agent_overrides", position, "value") for position, _each in maps(item, "agent_overrides")]
            for where in [] if item.get("is_secret") else [("value",), *others]:
                yield from in_text(at(item, where), OF_TENANT, ("items", index, *where))
    elif kind == "schedule":
        for where, url in _leaves(body.get(NOTIFY)):
            yield from in_text(url, NOTIFY, (NOTIFY, *where))


def in_options(kind: Any, options: Any, under: Where = ()) -> Iterator[Spot]:
    for where, value in _leaves(options):
        keys = [step for step in where if isinstance(step, str)]
        if not isinstance(value, bool):
            text = _without_variables(str(value))
            slots = _of_request(keys, text, options) if kind == HTTP else []
            slots = slots or (_of_url(text) if keys == ["Credential"] else _found(_PASSWORD_IN_TEXT, text, "password"))
            yield from _spots(value, slots, ".".join(keys), (*under, *where))


def in_text(value: Any, option: str, where: Where = ()) -> Iterator[Spot]:
    """In a variable's value, or an alert's URL."""
    if isinstance(value, str):
        text = _without_variables(value)
        slots = _of_url(text) if _URL.match(text) else _found(_PASSWORD_IN_TEXT, text, "password")
        yield from _spots(value, slots, option, where)


def replaced(data: Any, found: Iterable[Spot], new: Callable[[Spot], Any]) -> Any:
    """A copy with `new(spot)` at each. In place of a whole value it keeps its type, as a PIN that is a number."""
    for where, group in groupby(found, lambda spot: spot.where):
        old, pieces, position = str(at(data, where)), [], 0
        for spot in sorted(group, key=lambda each: each.start):
            pieces += [old[position : spot.start], new(spot)]
            position = spot.end
        whole = len(pieces) == 2 and not pieces[0] and position == len(old)
        data = with_value(data, where, pieces[1] if whole else "".join(map(str, pieces)) + old[position:])
    return data


def blanked(data: Any, found: Iterator[Spot]) -> Any:
    """The same whether its secrets are typed or stored, and not if another is put beside one."""
    return replaced(data, found, lambda _spot: "***")


def with_value(data: Any, where: Where, value: Any) -> Any:
    """Copies all on the way there, since YAML's aliases share it with other places."""
    if not where:
        return value
    copy = data.copy()
    copy[where[0]] = with_value(data[where[0]], where[1:], value)
    return copy


def _spots(value: Any, slots: list[_Slot], option: str, where: Where) -> Iterator[Spot]:
    text = str(value)
    for found in _IN_BRACES.finditer(text):
        label = next((slot.label for slot in slots if slot.start <= found.start() < slot.end), "")
        yield Spot(where, *found.span(), f"{option}#{label}" if label else option, found[0], found[1])
    bare = _without_variables(text) if slots else ""
    for slot in slots:
        for piece in re.compile(r"[^\0]+").finditer(bare, slot.start, slot.end):
            alone = piece.span() == slot[:2]
            if len(piece[0].strip()) >= slot.shortest and (alone or _BESIDE_VARIABLES.search(piece[0])):
                name = f"{option}#{slot.label}" if slot.label else option
                yield Spot(where, *piece.span(), name, value if piece[0] == text else piece[0])


def _of_request(keys: list[str], text: str, options: Any) -> list[_Slot]:
    signs_in = keys[:1] == ["Auth"]
    match keys[signs_in:]:
        case ["Token" | "Password" | "ClientSecret"] if signs_in:
            return [_Slot(0, len(text))]
        case ["Username"] if signs_in and at(options, ("Auth", "Password")) in (None, ""):
            # Some APIs take their key as the user.
            return [_Slot(0, len(text), shortest=16)]
        case ["Headers", name] if _HEADER.search(name):
            return _found(_AFTER_SCHEME, text)
        case ["URL"]:
            return _of_url(text)
        case ["Body"]:
            return _named({"{": _MEMBER, "[": _MEMBER, "<": _ELEMENT}.get(text.lstrip()[:1], _PAIR), text)
        case ["Query" | "Body", *_path, name] if _FIELD.search(name):
            return [_Slot(0, len(text), shortest=_shortest(name))]
    return []


def _of_url(text: str) -> list[_Slot]:
    login = _found(_DATABASE_PASSWORD, text, "password") or _found(_PASSWORD, text, "password")
    return login + [slot for slot in _named(_PAIR, text) if not login or slot.start > login[0].end]


def _found(pattern: re.Pattern[str], text: str, label: str = "") -> list[_Slot]:
    return [_Slot(*found.span("value"), label) for found in pattern.finditer(text)]


def _named(pattern: re.Pattern[str], text: str) -> list[_Slot]:
    telling = (found for found in pattern.finditer(text) if _FIELD.search(found["name"]))
    return [_Slot(*found.span("value"), found["name"], _shortest(found["name"])) for found in telling]


def _shortest(name: str) -> int:
    """A short `key` is most often a column's name, and a short token a page's."""
    return 16 if name.lower() == "key" else 1 if re.search("pass|pwd|senha", name, re.IGNORECASE) else 6


def _without_variables(text: str) -> str:
    """With NULs in their place, so that all else keeps its position."""
    pieces, position = [], 0
    for place in placeholders(text):
        if looks_like_variable(text, place):
            start = place.start - text.endswith("$", 0, place.start)
            pieces += [text[position:start], "\0" * (place.end - start)]
            position = place.end
    return "".join([*pieces, text[position:]])


def _leaves(data: Any, where: Where = ()) -> Iterator[tuple[Where, Any]]:
    if isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(item, (*where, step))
    elif data is not None:
        yield where, data
