"""Reads JSON with its numbers exact, and finds the records in it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _

MAX_DEPTH = 64
_PLAIN_PATH = re.compile(r"[^.\[\]{}()|&*?`'\"<>=!,]+(\.[^.\[\]{}()|&*?`'\"<>=!,]+)*")
_COMPLAINT = re.compile(r"err(or|o)s?|fault(string)?", re.IGNORECASE)
_NO_ERROR = frozenset({"", "0", "n", "no", "nao", "não", "false", "null", "none", "nenhum", "ok", "success", "sucesso"})


class _RefusedError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (clashes := [key for key, value in pairs if found[key] != value]):
        raise _RefusedError(_("an object has two values for the key {key}", key=clashes[0]))
    return found


def _constant(name: str) -> None:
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
        reason = error if isinstance(error, _RefusedError | UnicodeError) else _("a number is too long")
        raise DataError(_("{place} cannot be read as JSON: {reason}.", place=place, reason=reason), advice) from None


def parse_json(content: bytes | str, place: str) -> Any:
    with json_errors(place):
        text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
        return DECODER.decode(text.removeprefix("\ufeff"))


def search(document: Any, path: str, option: str) -> Any:
    """What is at a dotted path, whose keys may hold any letter, or at a JMESPath. None if nothing is."""
    if path != "@" and _PLAIN_PATH.fullmatch(path):
        if isinstance(document, dict) and path in document:
            return document[path]
        for key in path.removeprefix("$.").split("."):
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
    found = search(document, data_path, "DataPath") if data_path else _unwrapped(document, place)
    if isinstance(found, list) and None in found and any(map(_is_object, found)):
        raise DataError(
            _("{place} has a null in the place of record {number}.", place=place, number=found.index(None) + 1),
            _("The source may have failed on it. To leave such records out, end DataPath with [?@]."),
        )
    if isinstance(found, list | dict):
        return found if isinstance(found, list) else [found]
    keys = ", ".join(list(document)[:20]) if isinstance(document, dict) else ""
    raise DataError(
        _("{place} has no records at DataPath {path}.", place=place, path=data_path or "@")
        + (" " + _("Its keys are {keys}.", keys=keys) if keys else ""),
        _("Correct DataPath. If the source leaves the list out when it is empty, end the path with || `[]`."),
    )


def _unwrapped(document: Any, place: str) -> Any:
    if not isinstance(document, dict):
        return document
    lists = [key for key, value in document.items() if isinstance(value, list) and all(map(_is_object, value))]
    lists = [key for key in lists if not _COMPLAINT.fullmatch(key)]
    if field := complaint(document, []):
        raise DataError(
            _("{place} looks like an error, by its field {field}.", place=place, field=field),
            _("If it is not, say where the rows are in DataPath; @ takes the whole as one row."),
        )
    if len(lists) > 1:
        raise DataError(
            _("{place} has more than one list: {keys}.", place=place, keys=", ".join(lists)),
            _("Name the one with the rows in DataPath, or write @ there to take the whole as one row."),
        )
    return document[lists[0]] if lists else document


def complaint(document: Any, rows: list[Any]) -> str | None:
    """The field by which an object around the rows reports a failure."""
    if not isinstance(document, dict) or (len(rows) == 1 and rows[0] is document):
        return None
    for key, value in document.items():
        name, word = key.lower(), str(value).lower() if isinstance(value, str | bool) else None
        if name in ("success", "sucesso", "ok") and word == "false":
            return str(key)
        if _COMPLAINT.fullmatch(key) and _says_something(value):
            return str(key)
        # Beside rows, these may be of the order or the payment that the rows belong to.
        if not rows and name == "status" and word in ("error", "erro", "fail", "failure", "falha"):
            return str(key)
        if not rows and (inner := complaint(value, rows)):
            return f"{key}.{inner}"
    return None


def _says_something(value: Any) -> bool:
    """Not so an error whose fields are all empty, or one whose code is 0."""
    if isinstance(value, dict):
        code = next((each for key, each in value.items() if key.lower() in ("code", "codigo")), None)
        return code not in (0, "0") and any(map(_says_something, value.values()))
    return bool(value) and str(value).strip().lower() not in _NO_ERROR


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)
