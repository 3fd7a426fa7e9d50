"""The names of uploaded files, and which of them a `Path` means."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from comporta.model.errors import UsageError
from comporta.model.flow import Node
from comporta.model.i18n import _
from comporta.model.variables import PLACEHOLDER

SCHEME = "upload://"
LONGEST_NAME = 255
# With what a name that was not in UTF-8 turns into.
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")


def file_name(text: str) -> str:
    """Checks a name, and gives it as it is kept. macOS writes an accent apart from its letter."""
    name = unicodedata.normalize("NFC", text).strip()
    if not name.strip(".") or len(name) > LONGEST_NAME or _NOT_IN_A_NAME.search(name):
        raise UsageError(
            _("{name} cannot be the name of a file.", name=repr(name[:LONGEST_NAME])),
            _("A name is up to {count} characters of text, with no slash or control character.", count=LONGEST_NAME),
        )
    return name


def folded(name: str) -> str:
    """What is the same in all spellings of one name: letter case does not count, as on Windows and macOS."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).strip()


def upload_pattern(path: str) -> str | None:
    """The name or pattern after `upload://`, or None for a path of another kind."""
    path = path.lstrip()
    return path[len(SCHEME) :] if path[: len(SCHEME)].lower() == SCHEME else None


def patterns_of(nodes: Iterable[Node], values: Mapping[str, Any]) -> set[str]:
    """The patterns of the uploaded files that the nodes may read, with `*` for a variable that only a run can tell."""

    def known(place: re.Match[str]) -> str:
        return str(value) if type(value := values.get(place[1])) in (str, int) and not place[2] else "*"

    paths = (PLACEHOLDER.sub(known, path) for node in nodes if isinstance(path := node.options.get("Path"), str))
    return set(filter(None, map(upload_pattern, paths)))
