"""Which elements of XML files are the rows: those that DataPath names, or the only ones that repeat."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from comporta.api.cancellation import Cancellation
from comporta.formats.paths import File
from comporta.formats.xml_columns import DOCUMENT
from comporta.formats.xml_parser import Path, check_growth, fed, is_signature, local_name, new_parser
from comporta.model.errors import DataError
from comporta.model.i18n import _

_SAMPLE_BYTES = 8 << 20
_MOST_LISTED = 12
_FISCAL_LISTS = (("infNFe", "det"), ("ListaNfse", "CompNfse"))
_OPTIONAL_LISTS = ("dup", "nfref", "autxml", "vol", "obscont", "rastro", "med", "di", "comp")
"""Those that all of a day's invoices may lack."""


def steps_of(text: str) -> Path:
    """Slashes or dots part the names, whose prefixes and letter case do not count."""
    return tuple(local_name(step).casefold() for step in re.split(r"[/.]", text.strip()) if step not in ("", "$"))


def ends_in(path: Path, steps: Path) -> bool:
    """The steps may also start above the root, at a wrapper that this file lacks."""
    own = steps_of("/".join(path))
    alike = all(step in (name, "*") for name, step in zip(reversed(own), reversed(steps), strict=False))
    return alike and bool(steps) and len(own) >= min(len(steps), 2)


@dataclass(frozen=True)
class Choice:
    """What the user says of the XML."""

    rows: Path = ()
    skipped: Sequence[Path] = ()
    encoding: str | None = None

    def skips(self, path: Path) -> bool:
        return is_signature(path) or any(ends_in(path, steps) for steps in self.skipped)


@dataclass
class Outline:
    """The paths that some files have, outside the skipped elements."""

    choice: Choice
    cancellation: Cancellation
    paths: dict[Path, int] = field(default_factory=dict)
    """For each, the number of the element that last had it."""
    repeated: set[Path] = field(default_factory=set)
    compound: set[Path] = field(default_factory=set)
    """Those with attributes or elements inside."""
    _count: int = 0

    def scan(self, file: File) -> Iterator[int]:
        """Gives the size of each block that it has taken in."""
        self._count += 1
        parser = new_parser()
        inside: list[tuple[Path, int, bool]] = [((), self._count, False)]

        def start(name: str, attributes: dict[str, str]) -> None:
            above, opened, skipped = inside[-1]
            path = (*above, local_name(name))
            if path not in self.paths:
                check_growth(path, len(self.paths), file.name)
                skipped = skipped or self.choice.skips(path)
            self._count += 1
            inside.append((path, self._count, skipped))
            if skipped:
                return
            if self.paths.get(path, 0) > opened:
                self.repeated.add(path)
            self.paths[path] = self._count
            self.compound.add(path if attributes else above)
            self.compound.add(above)

        parser.StartElementHandler, parser.EndElementHandler = start, lambda _name: inside.pop()
        for size in fed(parser, file, self.choice.encoding):
            self.cancellation.check()
            yield size

    def find(self, file: File, wanted: Callable[[Path], bool]) -> list[Path]:
        """The wanted paths of the first block that has any."""
        for _size in self.scan(file):
            if found := [path for path in self.paths if wanted(path)]:
                return found
        return []

    def sample(self, files: Iterable[File]) -> "Outline":
        total = 0
        for file in files:
            for size in self.scan(file):
                if (total := total + size) > _SAMPLE_BYTES:
                    return self
        return self

    def candidates(self) -> list[str]:
        """The elements that repeat, or that would in a longer list."""
        # An invoice's items are a list, even on a day when each invoice has one.
        lists = [path for path in self.paths if path in self.repeated or path[-2:] in _FISCAL_LISTS]
        if groups := [path for path in lists if path in self.compound]:
            # On a day with one order, its items must not pass for the rows.
            outer = [path[:depth] for path in groups for depth in range(2, len(path)) if _is_singular(path[:depth])]
            return _shortly([*outer, *groups])
        lone = [self._unwrapped(path) for path in self.paths if len(path) == 1]
        records = [path for path in lone if len(path) > 1 and (not lists or len(self._inside(path)) > 1)]
        return _shortly(records or lists)

    def advice(self) -> str:
        found = self.candidates() or _shortly(path for path in self.paths if path in self.compound)
        listed = ", ".join(found[:_MOST_LISTED]) + (", …" if len(found) > _MOST_LISTED else "")
        return _("Set DataPath to one of these: {paths}.", paths=listed)

    def only_list(self) -> Path:
        """The steps to the rows, where no DataPath gives them. There are none if every root is empty."""
        if len(found := self.candidates()) == 1:
            return steps_of(found[0])
        if any(len(path) > 1 for path in self.paths):
            raise DataError(_("cannot tell which element of the XML is a row."), self.advice())
        return ()

    def has_empty_list(self, places: Collection[Path]) -> bool:
        """Whether the rows' parent is there and empty, or this is an invoice that may lack it."""
        parents = [self.choice.rows[:-1], *(steps_of(place[-2]) for place in places if len(place) > 1)]
        empty = self.paths.keys() - {path[:-1] for path in self.paths}
        if any(ends_in(path, parent) for path in empty for parent in parents):
            return True
        documents = _documents(self.paths)
        return bool(documents if "".join(self.choice.rows[-1:]) in _OPTIONAL_LISTS else documents & _documents(places))

    def _inside(self, path: Path) -> list[Path]:
        return [each for each in self.paths if each[:-1] == path]

    def _unwrapped(self, path: Path) -> Path:
        while not _is_singular(path) and len(inner := self._inside(path)) == 1 and inner[0] in self.compound:
            path = inner[0]
        return path


def _is_singular(path: Path) -> bool:
    """Whether its parent's name is its plural, as in pedidos/pedido and itens/item."""
    parent, name = ("", *steps_of("/".join(path)))[-2:]
    stem = name[: max(len(name) - 2, 3)]
    return parent != name and parent.endswith("s") and parent.removeprefix("lista").startswith(stem)


def _documents(paths: Iterable[Path]) -> set[str]:
    """Only the outermost counts: a CT-e lists its invoices in elements named infNFe."""
    return {next(filter(DOCUMENT.fullmatch, path), "") for path in paths} - {""}


def _shortly(paths: Iterable[Path]) -> list[str]:
    return list(dict.fromkeys("/".join(path[-2:]) for path in paths))
