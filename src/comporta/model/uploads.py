"""The names of uploaded files, and which of them a `Path` means."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from comporta.model.errors import UsageError
from comporta.model.flow import Node
from comporta.model.i18n import _
from comporta.model.variables import PLACEHOLDER

SCHEME = "upload://"
LONGEST_NAME = 255
# With what a name that was not in UTF-8 turns into.
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_HIDDEN = (".", "~$")
"""The starts of the names that editors and systems give to their own files."""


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


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """Those of the `folded` names that a pattern means, in order. Brackets stand for themselves if a name has them."""
    if (pattern := folded(pattern)) in names:
        return [pattern]
    shown = [name for name in names if not name.startswith(_HIDDEN) or pattern.startswith(_HIDDEN)]
    plain, ranges = ([name for name in shown if fnmatchcase(name, x)] for x in (pattern.replace("[", "[[]"), pattern))
    return sorted(plain or ranges)


def paths_of(nodes: Iterable[Node], values: Mapping[str, Any]) -> list[str]:
    """The nodes' paths with these variables put in, and `*` for what only a run can tell."""

    def known(place: re.Match[str]) -> str:
        return str(value) if type(value := values.get(place[1])) in (str, int) and not place[2] else "*"

    return [PLACEHOLDER.sub(known, path) for node in nodes if isinstance(path := node.options.get("Path"), str)]


def patterns_of(nodes: Iterable[Node], values: Mapping[str, Any]) -> set[str]:
    """The patterns of the uploaded files that the nodes may read."""
    return {pattern for path in paths_of(nodes, values) if (pattern := upload_pattern(path))}
