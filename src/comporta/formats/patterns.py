"""What a pattern of file names matches, the same on a disk, on a server and in a list of names."""

import glob
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from unicodedata import normalize

_LOCK_FILES = ("~$", ".~lock.")

Listing = Callable[[str, str, bool], Iterable[str]]
"""Given a folder, a part of a pattern and whether folders are wanted rather than files: the names that are `chosen`.

The folder is empty for the first one, and otherwise ends in a slash.
"""


def is_plain(text: str) -> bool:
    return glob.escape(text) == text


def split_pattern(pattern: str) -> tuple[str, list[str]]:
    """The folders before the first wildcard, each with its slash, and the parts after them."""
    parts = pattern.split("/")
    fixed = list(takewhile(is_plain, parts[:-1]))
    return "".join(f"{each}/" for each in fixed), parts[len(fixed) :]


def chosen(names: Collection[str], part: str) -> list[str]:
    """The names in one folder that a part matches, in any letter case. One that has this very name is no pattern."""
    names = [name for name in names if not name.startswith(_LOCK_FILES)]
    if part in names and not {"*", "?"} & set(part):
        return [part]
    shown = {name: _folded(name) for name in sorted(names) if part.startswith(".") or not name.startswith(".")}

    def matches(pattern: str) -> list[str]:
        return [name for name, folded in shown.items() if fnmatchcase(folded, pattern)]

    # Brackets that match nothing as a range may be a name's own, as in Metas [2026]*.csv.
    return matches(_folded(part)) or matches(_folded(part).replace("[", "[[]"))


def _folded(text: str) -> str:
    """Exports made on Windows are in capitals as often as not, and macOS keeps an accent apart from its letter."""
    return normalize("NFC", text).lower()


def walk(parts: Sequence[str], listing: Listing, folder: str = "") -> Iterator[str]:
    """The paths of the files that match. It enters no folder that the pattern rules out."""
    part, rest = parts[0], parts[1:]
    if part == "**":
        yield from walk(rest or ["*"], listing, folder)
        part, rest = "*", parts
    for name in listing(folder, part, bool(rest)):
        yield from walk(rest, listing, f"{folder}{name}/") if rest else [folder + name]


def each_once(real_base: str, real: Mapping[str, str]) -> list[str]:
    """One name for each file, in order: its own rather than a link's. `real` has the path that each name leads to."""
    kept: dict[str, str] = {}
    for name in sorted(real, key=lambda name: (real[name] != f"{real_base}/{name}", name)):
        kept.setdefault(real[name], name)
    return sorted(kept.values())


def matching_names(pattern: str, names: Collection[str]) -> list[str]:
    """Those of the names, whose folders end in slashes, that match. In order."""
    inside: dict[tuple[str, bool], set[str]] = {}
    for name in names:
        *folders, last = name.split("/")
        for depth, step in enumerate([*folders, last]):
            above = "".join(f"{each}/" for each in folders[:depth])
            inside.setdefault((above, depth < len(folders)), set()).add(step)
    found = walk(pattern.split("/"), lambda folder, part, folders: chosen(inside.get((folder, folders), ()), part))
    return sorted(set(found))
