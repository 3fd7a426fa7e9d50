"""Refuses JSON that parses, but that a catalog, a file or a later reader could not hold."""

import json
import math
import re
from typing import Any

from comporta.model.errors import UsageError
from comporta.model.i18n import _

DEEPEST, _MOST_DIGITS = 64, 100
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def screened(body: bytes) -> Any:
    """Parses and checks a body. No message quotes the body, which may hold secrets."""
    try:
        value = json.loads(body.decode("utf-8-sig"), parse_int=_integer, parse_float=_float, parse_constant=_float)
    except UnicodeDecodeError:
        raise _refusal(_("it is not UTF-8")) from None
    except json.JSONDecodeError as error:
        place = {"line": error.lineno, "column": error.colno}
        raise _refusal(_("it is not JSON at line {line}, column {column}", **place)) from None
    except RecursionError:
        raise _too_deep() from None
    level, escapes = [value], b"\\u" in body
    for _depth in range(DEEPEST + 1):
        if escapes and any(isinstance(each, str) and _UNSTORABLE.search(each) for each in level):
            raise _refusal(_("a text in it holds NUL or half a surrogate pair"))
        if not (level := [inner for each in level for inner in _inside(each)]):
            return value
    raise _too_deep()


def _inside(value: Any) -> list[Any]:
    return [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []


def _integer(text: str) -> int:
    if len(text.lstrip("-")) > _MOST_DIGITS:
        raise _refusal(_("a number in it has more than {count} digits", count=_MOST_DIGITS))
    return int(text)


def _float(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise _refusal(_("a number in it is not finite"))
    return value


def _too_deep() -> UsageError:
    return _refusal(_("it is nested more than {count} deep", count=DEEPEST))


def _refusal(reason: str) -> UsageError:
    return UsageError(
        _("the request's body cannot be taken: {reason}.", reason=reason), _("Correct it, and send it again.")
    )
