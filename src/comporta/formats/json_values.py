"""Reads JSON with its numbers exact, and finds the records in it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from comporta.formats.envelope import unwrapped
from comporta.model.errors import DataError
from comporta.model.i18n import _

MAX_DEPTH = 64
_PLAIN_PATH = re.compile(r"[^.\[\]{}()|&*?`'\"<>=!,]+(\.[^.\[\]{}()|&*?`'\"<>=!,]+)*")


class _RefusedError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (clashes := [key for key, value in pairs if found[key] != value]):
        raise _RefusedError(_("an object has two values for the key {key}", key=clashes[0]))
    return found


def _constant(name: str) -> None:
    """NaN is how Python writes a missing number."""
    if name != "NaN":
        raise _RefusedError(_("{name} is no JSON number", name=name))


DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=_constant, object_pairs_hook=_object, strict=False)


def too_deep(place: str) -> DataError:
    return DataError(
        _("{place} is nested more than {limit} levels deep.", place=place, limit=MAX_DEPTH),
        _("Ask the source for flatter data."),
    )


@contextmanager
def json_errors(place: str, lines_before: int = 0) -> Iterator[None]:
    advice = _("Check that the source gives JSON, and all of it.")
    try:
        yield
    except json.JSONDecodeError as error:
        if not error.doc[error.pos :].strip() or error.msg.startswith("Unterminated"):
            raise DataError(_("{place} ends before its JSON does.", place=place), advice) from None
        facts = {"line": error.lineno + lines_before, "text": repr(error.doc[error.pos : error.pos + 80])}
        raise DataError(_("{place} is not JSON at line {line}: {text}.", place=place, **facts), advice) from None
    except RecursionError:
        raise too_deep(place) from None
    except (ValueError, ArithmeticError) as error:
        reason = error if isinstance(error, _RefusedError) else _("a number is too long")
        raise DataError(_("{place} cannot be read as JSON: {reason}.", place=place, reason=reason), advice) from None


def parse_json(text: str, place: str) -> Any:
    with json_errors(place):
        return DECODER.decode(text.removeprefix("\ufeff"))


def plain_keys(document: Any, path: str) -> list[str]:
    """The keys of a dotted path, which may hold any letter. Empty for a JMESPath expression."""
    if path == "@" or not _PLAIN_PATH.fullmatch(path):
        return []
    return [path] if isinstance(document, dict) and path in document else path.removeprefix("$.").split(".")


def search(document: Any, path: str, option: str) -> Any:
    """What is at a dotted path or a JMESPath. None if nothing is."""
    if keys := plain_keys(document, path):
        for key in keys:
            document = document.get(key) if isinstance(document, dict) else None
        return document
    import jmespath

    try:
        return jmespath.search(path.removeprefix("$."), document)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            _("{option} cannot be followed: {error}", option=option, error=error),
            _("Write a path such as dados.itens, or a JMESPath expression."),
        ) from None


def pick(document: Any, data_path: str | None, place: str) -> list[Any]:
    """The records. A reply that lacks them is more often a complaint than an empty list."""
    found = search(document, data_path, "DataPath") if data_path else unwrapped(document, place)
    if isinstance(found, list) and None in found and any(isinstance(each, dict) for each in found):
        raise DataError(
            _("{place} has a null in the place of record {number}.", place=place, number=found.index(None) + 1),
            _("The source may have failed on it. To leave such records out, end DataPath with [?@]."),
        )
    # Many APIs write {} for no records. As the whole of a reply that no path reads, it says too little.
    if isinstance(found, list) or (isinstance(found, dict) and (found or data_path)):
        return [each for each in (found if isinstance(found, list) else [found]) if each != {}]
    keys = ", ".join(list(document)[:20]) if isinstance(document, dict) else ""
    raise DataError(
        _("{place} has no records at DataPath {path}.", place=place, path=data_path or "@")
        + (" " + _("Its keys are {keys}.", keys=keys) if keys else ""),
        _("Correct DataPath. If the source leaves the list out when it is empty, end the path with || `[]`."),
    )
