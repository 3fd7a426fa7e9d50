"""Finds the passwords and tokens that are typed into a body, and the references that stand for them once stored."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from comporta.model import secret_slots as slots
from comporta.model.bodies import Where, at, at_node, maps
from comporta.model.bodies import leaves as leaves
from comporta.model.i18n import _
from comporta.model.secret_slots import Slot
from comporta.model.secrets import REFERENCE, Secret
from comporta.model.values import Body, digest
from comporta.model.variables import SYSTEM, looks_like_variable, placeholders

HTTP = "HTTPRequest"
FILE_NODES = ("ExtractStaticCSV", "ExtractFile")
OF_TENANT, OF_FLOW, NOTIFY = "variables", "development_variables", "notify"
"""The options of those that are in no node."""

_IN_BRACES = re.compile(rf"\{{({REFERENCE.pattern})\}}")
_BESIDE_VARIABLES = re.compile(r"(?<![^\W_])[^\W_]{6,}+(?!=[^=]|=\Z)")
_ONE_WORD = re.compile(r"[^\s=;,]*")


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

    @property
    def key(self) -> str:
        """The option without the part."""
        return self.option.partition("#")[0]


def references(value: Any) -> set[str]:
    """The names of the references anywhere in the value."""
    return set(_IN_BRACES.findall(str(value)))


def spots(kind: str, body: Body, variables: Container[str] = ()) -> Iterator[Spot]:
    """The secrets in a body, valid or not. A name in braces is part of the secret around it, unless in `variables`."""
    if kind == "flow":
        for index, node in maps(body.get("nodes"), "Processors"):
            yield from in_options(node.get("kind"), node.get("options"), at_node(index, "options"), variables)
        for index, item in maps(body, OF_FLOW):
            yield from in_text(item.get("value"), OF_FLOW, (OF_FLOW, index, "value"))
    elif kind == "variables":
        for index, item in maps(body, "items"):
            others = [("agent_overrides", position, "value") for position, _each in maps(item, "agent_overrides")]
            for where in [] if item.get("is_secret") else [("value",), *others]:
                yield from in_text(at(item, where), OF_TENANT, ("items", index, *where))
    elif kind == "schedule":
        for where, url in leaves(body.get(NOTIFY)):
            yield from in_text(url, NOTIFY, (NOTIFY, *where), variables)


def in_options(kind: Any, options: Any, under: Where = (), variables: Container[str] = ()) -> Iterator[Spot]:
    for where, value in leaves(options):
        keys, text = [step for step in where if isinstance(step, str)], _without_names(str(value))
        if isinstance(value, bool):
            continue
        if kind == HTTP or keys == ["Credential"]:
            found = slots.in_request(keys, text, options) if kind == HTTP else slots.in_url(text)
            yield from _spots(value, found, ".".join(keys), (*under, *where), variables)
        elif kind in FILE_NODES and keys == ["Path"]:
            yield from _spots(value, slots.in_path(text), "Path", (*under, *where), variables)
        else:
            # In code, any name in braces may be a template's.
            yield from _spots(value, slots.in_code(text), ".".join(keys), (*under, *where))


def in_text(value: Any, option: str, where: Where = (), variables: Container[str] = ()) -> Iterator[Spot]:
    """The secrets in a variable's value, or in an alert's URL."""
    if isinstance(value, str):
        yield from _spots(value, slots.in_value(_without_names(value), option == NOTIFY), option, where, variables)


def replaced(data: Any, found: Iterable[Spot], new: Callable[[Spot], Any]) -> Any:
    """A copy with `new(spot)` at each spot. A whole value keeps its type, as a PIN that is a number."""
    for where, group in groupby(found, lambda spot: spot.where):
        old, pieces, position = str(at(data, where)), [], 0
        for spot in sorted(group, key=lambda each: each.start):
            pieces += [old[position : spot.start], new(spot)]
            position = spot.end
        whole = len(pieces) == 2 and not pieces[0] and position == len(old)
        data = with_value(data, where, pieces[1] if whole else "".join(map(str, pieces)) + old[position:])
    return data


def restored(data: Any, secrets: Mapping[str, Secret]) -> Any:
    """A copy with each of these secrets in place of its reference. Not for anything that is sent."""
    found = [spot for where, text in leaves(data) for spot in _spots(text, [], "", where) if spot.name in secrets]
    return replaced(data, found, lambda spot: secrets[str(spot.name)].value)


def blanked(data: Any) -> Any:
    """A copy that is the same whatever the names of its references."""
    return restored(data, dict.fromkeys(references(data), Secret(value="\0")))


def stands_for(sealed: Any, other: Any) -> bool:
    """Whether the two are the same, but for what the other has in place of the first one's references."""
    if not references(sealed):
        return digest(sealed) == digest(other)
    if isinstance(sealed, dict):
        same_keys = isinstance(other, dict) and sealed.keys() == other.keys()
        return same_keys and all(stands_for(sealed[key], other[key]) for key in sealed)
    if isinstance(sealed, list):
        return isinstance(other, list) and len(sealed) == len(other) and all(map(stands_for, sealed, other))
    first, *middle, last = map(re.escape, _IN_BRACES.split(sealed)[::2])
    return bool(re.fullmatch(first + "".join(f"(?>.+?{each})" for each in middle) + f".+{last}", str(other), re.S))


def with_value(data: Any, where: Where, value: Any) -> Any:
    """A copy with the value at `where`. All on the way is copied, since YAML's aliases share it."""
    if not where:
        return value
    copy = data.copy()
    copy[where[0]] = with_value(data[where[0]], where[1:], value)
    return copy


def held(spot: Spot, secrets: Mapping[str, Secret]) -> Secret | None:
    """The reference's secret, unless the tenant lacks it or its key does not open it."""
    secret = secrets.get(spot.name or "")
    return secret if secret and secret.value is not None else None


def why_not_sent(spot: Spot, secrets: Mapping[str, Secret], where: str) -> tuple[str, str]:
    """The cause and the advice, for a reference that leads to no secret, or to one that may not go there."""
    if (secret := held(spot, secrets)) is None:
        cause = _("the secret in {where} is not stored in this tenant, or is under another key.", where=where)
    else:
        cause = _("the secret in {where} was given for another address or use, so it is not sent.", where=where)
        cause += " " + _("It was given for {hosts}.", hosts=", ".join(secret.hosts)) if secret.hosts else ""
    return cause, _("Write the secret again in place of {reference}, or name a secret variable.", reference=spot.value)


def _spots(value: Any, found: list[Slot], option: str, where: Where, known: Container[str] | None = None) -> list[Spot]:
    def named(slot: Slot | None) -> str:
        return f"{option}#{slot.label}" if slot and slot.label else option

    text, spots = str(value), []
    for each in _IN_BRACES.finditer(text):
        around = next((slot for slot in found if slot.start <= each.start() < slot.end), None)
        spots.append(Spot(where, *each.span(), named(around), each[0], each[1]))
    for slot in found:
        for start, end in _typed_in(text[slot.start : slot.end], slot, known):
            spots.append(Spot(where, start, end, named(slot), value if end - start == len(text) else text[start:end]))
    return spots


def _typed_in(text: str, slot: Slot, known: Container[str] | None) -> Iterator[tuple[int, int]]:
    """The stretches of a slot that are neither variables nor what joins them."""
    bare = _without_names(text)
    is_one_value = slot.sort == "password" or bool(_ONE_WORD.fullmatch(text))
    if known is not None and is_one_value and re.search(r"[^\W_]", bare):
        bare = _without_names(text, known)
    for piece in re.finditer(r"[^\0]+", bare):
        if slot.takes(piece[0].strip()) and (piece[0] == text or _BESIDE_VARIABLES.search(piece[0])):
            yield slot.start + piece.start(), slot.start + piece.end()


def _without_names(text: str, only: Container[str] | None = None) -> str:
    """The text with NULs in place of references and variables, so that all else keeps its position."""
    pieces, position = [], 0
    for place in placeholders(text):
        is_known = only is None or place.name in only or place.name in SYSTEM or place.name.startswith("ENV_")
        if REFERENCE.fullmatch(place.name) and place.format is None:
            start = place.start
        elif is_known and looks_like_variable(text, place):
            start = place.start - text.endswith("$", 0, place.start)
        else:
            continue
        pieces += [text[position:start], "\0" * (place.end - start)]
        position = place.end
    return "".join([*pieces, text[position:]])
