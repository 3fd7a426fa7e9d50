"""Finds the stretches of a text that are for a secret. The text has NULs in place of its names in braces."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from comporta.model.bodies import at
from comporta.model.redaction import looks_random
from comporta.model.secret_words import Sort, secret_sort

ODBC_PASSWORD = re.compile(r"(?:;|%3B) *(?:pwd|password)(?:=|%3D)(?P<value>(?:(?!%3B)[^;&])+)", re.I)
SCHEME = re.compile(r"\A\s*(?:Bearer|Basic|Token|ApiKey) +", re.I)
_SIGNED = re.compile(r"\A\s*(?:Bearer|Basic) +(?P<value>\S+)\s*\Z", re.I)
_URL = re.compile(r"\s*[\w+:\0]+://")
_LOGINS = [
    # As `logins` reads a connection URL: to the last @.
    re.compile(
        r"\A\s*(?:postgres|mysql|mssql|sqlserver|oracle|firebird|informix|iris|odbc|llm)[\w+]*://[^:/]*:(?P<value>.+)@",
        re.I | re.S,
    ),
    re.compile(r"\A[^/?#]*//[^/?#:]*:(?P<value>[^/?#]+)@"),
]
# Apprise takes the host from after the first @.
_ALERT_LOGIN = re.compile(r"\A\s*(?!http)[^/?#]*//[^/?#:]*:(?P<value>[^/?#@]+)@")
_LONE_USER = re.compile(r"\A[^/?#]*//(?P<value>[^/?#:@]+):?@[^/?#@]*(?![^/?#])")
_LOGIN_IN_TEXT = re.compile(
    r"""(?<=[a-z\d])://(?:[\w.@+\0-]|%[\da-f]{2})*:(?P<value>[^\s/?#'"{}]+)@(?:[\w\0]|\[[\da-f:]+\])""", re.I
)
_STAND_IN = re.compile(
    r"\A(?:%\w|\$\w+|[^\w\0]+|<\w+>|pass(?:word)?|pwd|senha|x+)\Z|%\(|\$\(|\[\^|\.[*+]|\\[wsd]|[])][*+]", re.I
)
"""What a template, a pattern or an example has in a password's place."""
_WEBHOOK = re.compile(
    r"\s*(?:(?:slack|tgram|discord|msteams|gchat|pover)://|https://(?:hooks\.slack|discord)\.com/)", re.I
)
_WEB_PATH = re.compile(r"\s*(?:https?://|\0)", re.I)
_SERVER_LOGIN = re.compile(r"\A\s*(?:s?ftps?|s3)://[^:/]*:(?!\d+/|\0+/)(?P<value>.+)@", re.I | re.S)
_JWT = re.compile(r"(?<=[=/])(?P<value>(?:v1\.)?eyJ[\w-]+\.[\w.-]+)")
_STEP = re.compile(r"(?<=/)(?P<value>[\w:\0-]+)(?![^/?])")
_PAIR = re.compile(r"(?:\A|[?&])(?P<name>[\w.+%\[\]-]+)=(?P<value>[^&#]*)")
_NAMED = r"""(?<![\w.-])(?P<name>[\w.-]++)["']?\s*"""
_QUOTED = re.compile(_NAMED + r"""[:=]\s*(["'])(?P<value>(?:(?!\2)[^\\]|\\.)*+)\2""")
_NUMBER = re.compile(_NAMED + r'(?<=["\s]):\s*(?P<value>[\d\0]+)(?=\s*[,}])')
_ELEMENTS = [
    re.compile(r"<(?:\w+:)?(?P<name>[\w.-]+)(?: [^<>]*)?>" + content, re.S)
    for content in (r"(?P<value>[^<]*)</", r"\s*<!\[CDATA\[(?P<value>.*?)\]\]>")
]
_FLAGS = frozenset({"true", "false", "none", "null", "required", "optional"})
SHORTEST_TOKEN = 4


class Slot(NamedTuple):
    start: int
    end: int
    label: str
    """Which part of the text it is, such as `password`. Empty for the value of a whole option."""
    sort: Sort

    def takes(self, value: str) -> bool:
        """Whether the value can be a secret of this sort."""
        if self.sort == "key":
            return looks_random(value) and not value.isdigit()
        return len(value) >= (SHORTEST_TOKEN if self.sort == "token" else 1) and value.lower() not in _FLAGS


def in_request(keys: list[str], text: str, options: Any) -> list[Slot]:
    """The slots in the option of an HTTPRequest that the keys lead to."""
    signs_in = keys[:1] == ["Auth"]
    match keys[signs_in:]:
        case ["Token" | "Password" | "ClientSecret"] if signs_in:
            return [Slot(0, len(text), "", "password")]
        case ["Username"] if signs_in and at(options, ("Auth", "Password")) in (None, "", "X", "x"):
            # Some APIs take their key as the user.
            return [Slot(0, len(text), "", "key")]
        case ["URL"]:
            return in_url(text)
        case ["Headers", _name] if signed := _found(_SIGNED, text, "", "password"):
            return signed
        case ["Headers" | "Query" | "Body", *_path, name] if sort := secret_sort(name):
            return [Slot(scheme.end() if (scheme := SCHEME.match(text)) else 0, len(text), "", sort)]
        case ["Body", *path]:
            is_form = not path and text.lstrip()[:1] not in "{[<"
            return _apart(_named([*[_PAIR] * is_form, *_ELEMENTS, _QUOTED, _NUMBER], text) + in_code(text))
    return in_code(text)


def in_value(text: str, is_alert: bool = False) -> list[Slot]:
    """The slots in a variable's value or an alert's URL, whose path may be a token."""
    if not _URL.match(text):
        return _apart(in_code(text) + _found(ODBC_PASSWORD, text))
    steps = _found(_STEP, text, "path", "key") if is_alert or _WEBHOOK.match(text) else []
    return _apart((_found(_ALERT_LOGIN, text) if is_alert else []) + in_url(text) + steps)


def in_url(text: str) -> list[Slot]:
    login = next(filter(None, (_found(each, text) for each in _LOGINS)), _found(_LONE_USER, text, "user", "key"))
    return _apart(login + _found(ODBC_PASSWORD, text) + _named([_PAIR], text))


def in_path(text: str) -> list[Slot]:
    """The slots in a file node's Path. Only a web address has a query; in any other, ? is a wildcard."""
    if _WEB_PATH.match(text):
        return _apart(in_url(text) + _found(_JWT, text, "token", "token"))
    return _found(_SERVER_LOGIN, text)


def in_code(text: str) -> list[Slot]:
    """The passwords of the URLs in a query, a script or any other text."""
    return [slot for slot in _found(_LOGIN_IN_TEXT, text) if not _STAND_IN.search(text[slot.start : slot.end])]


def _found(pattern: re.Pattern[str], text: str, label: str = "password", sort: Sort = "password") -> list[Slot]:
    return [Slot(*found.span("value"), label, sort) for found in pattern.finditer(text)]


def _named(patterns: Iterable[re.Pattern[str]], text: str) -> list[Slot]:
    every = (found for pattern in patterns for found in pattern.finditer(text))
    return [Slot(*found.span("value"), found["name"], sort) for found in every if (sort := secret_sort(found["name"]))]


def _apart(slots: list[Slot]) -> list[Slot]:
    """The slots without overlaps: of two that overlap, the first in the list stays."""
    kept: list[Slot] = []
    for slot in slots:
        if all(slot.end <= other.start or other.end <= slot.start for other in kept):
            kept.append(slot)
    return kept
