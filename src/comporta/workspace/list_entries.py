"""Tells which entries of an edited body continue those of the old one."""

from collections.abc import Iterator
from typing import Any

from comporta.model.bodies import Where
from comporta.model.values import digest

_IDENTITIES = ("internalId", "key", "flow_etl_id")


def remaining(old: Any, new: Any, was: Where = (), now: Where = ()) -> Iterator[tuple[Where, Where]]:
    """Where each entry that remains was, and is now."""
    yield was, now
    if isinstance(old, dict) and isinstance(new, dict):
        yield (*was, "<<"), (*now, "<<")
        for key in old.keys() & new.keys():
            yield from remaining(old[key], new[key], (*was, key), (*now, key))
    elif isinstance(old, list) and isinstance(new, list):
        for place, index in counterparts(old, new).items():
            yield from remaining(old[index], new[place], (*was, index), (*now, place))


def counterparts(old: list[Any], new: list[Any]) -> dict[int, int]:
    """By each new item's index, the old one's: the same item, else one much like it, else the one in its place."""
    free = {index: _identity(item) for index, item in enumerate(old)}
    found: dict[int, int] = {}

    def pair(place: int, index: int | None) -> None:
        if place not in found and index in free:
            found[place] = index
            del free[index]

    for place, wanted in enumerate(map(_identity, new)):
        pair(place, next((index for index, name in free.items() if name == wanted), None))
    others = [place for place in range(len(new)) if place not in found]
    likely = [
        (-_likeness(old[index], new[place]), abs(place - index), place, index) for place in others for index in free
    ]
    for unlikeness, _distance, place, index in sorted(likely):
        if -unlikeness >= 0.5:
            pair(place, index)
    for place in others:
        if place == 0 or place - 1 in found:
            pair(place, found.get(place - 1, -1) + 1)
    return found


def _identity(item: Any) -> str:
    named = isinstance(item, dict) and next((item[key] for key in _IDENTITIES if key in item), None)
    return digest(named or item)


def _likeness(old: Any, new: Any) -> float:
    if not (isinstance(old, dict) and isinstance(new, dict) and old):
        return 0
    return sum(key in new and new[key] == value for key, value in old.items()) / len(old)
