"""Walks through XML files, and gathers the fields of each row and of each of its ancestors."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from comporta.api.cancellation import Cancellation
from comporta.formats.grid import place_in
from comporta.formats.paths import File
from comporta.formats.xml_columns import FILE, MORE, Columns, Source
from comporta.formats.xml_copies import Documents
from comporta.formats.xml_outline import Choice, ends_in
from comporta.formats.xml_parser import (
    MAX_DEPTH,
    MAX_HELD,
    Path,
    check_growth,
    fed,
    local_name,
    new_parser,
    too_deep,
    too_large,
)
from comporta.formats.xml_spool import Fields, RowSpool
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

_MAX_COPIED = 256 << 20
"""What a list among an ancestor's fields may come to over all its rows, unless it is short."""
_SHORT_LIST = 4096
_OWN_TEXT = "#text"
_NOT_DATA = ("nil", "schemaLocation", "noNamespaceSchemaLocation")
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

_Role = Literal["row", "ancestor", "repeat", "skipped"]


class UnmappedError(Exception):
    """The file may have rows at a path that is not known yet. Which elements are ancestors must be known first."""


@dataclass(slots=True, eq=False)
class _Element:
    """All the elements that have one path. At most one of them is open at a time."""

    path: Path
    parent: "_Element"
    role: _Role | None
    """None for a field. Any other gathers fields of its own."""
    source: Source
    key: int | str
    """Where its text goes: a column's number or, inside a repeat, a name."""
    inner: dict[str, "_Element"] = field(default_factory=dict)
    attributes: dict[str, int | str | None] = field(default_factory=dict)
    repeat: "_Element | None" = None
    """Stands for its second and later occurrences in one parent."""
    more: int | str = ""
    """Where a repeat's list goes."""
    opened: int = 0
    """How many elements had started when it last did."""


@dataclass(slots=True)
class _Scope:
    element: _Element
    fields: Fields
    first_row: int
    line: int
    lists: dict[int | str, _Element] | None = None
    content: int = 0
    """A hash of the values of the rows and ancestors that have ended inside it."""


class Walk:
    def __init__(
        self,
        choice: Choice,
        places: Collection[Path],
        cancellation: Cancellation,
        columns: Columns,
        spool: RowSpool,
        rowless: Counter[str],
        documents: Documents,
    ) -> None:
        """`places` are the paths at which rows are known to be. `rowless` counts the ancestors that have none."""
        self.root, self.skipped, self.elements = "", False, 0
        """Of the last file: its root's name, whether it was left out as a whole, and how many elements it had."""
        self._choice, self._places, self._columns, self._spool = choice, places, columns, spool
        self._cancellation, self._rowless, self._documents = cancellation, rowless, documents
        self._ancestors = {path[:depth] for path in places for depth in range(1, len(path))}
        self._document = self._element = _Element((), None, "ancestor", Source("", ()), FILE)  # type: ignore[arg-type]
        self._texts: list[str] = []
        self._count = self._paths = self._skipping = 0

    def read(self, file: File) -> None:
        self._file, self._parser, self.skipped = file.name, new_parser(), False
        self._fields: Fields = {FILE: file.name}
        self._element = self._document
        self._scopes = [_Scope(self._document, self._fields, self._spool.rows, 0)]
        before = self._count
        self._listen()
        for size in fed(self._parser, file, self._choice.encoding):
            self._cancellation.check()
            if sum(map(len, self._texts)) + sum(map(self._checked_size, self._scopes)) > MAX_HELD:
                raise too_large(place_in(file.name, self._parser.CurrentLineNumber))
            unended = [(each.first_row, each.fields) for each in self._scopes if each.element.role == "ancestor"]
            self._spool.passed(size, unended)
        self._spool.add_ancestor(self._fields, self._scopes[0].first_row)
        self.elements = self._count - before

    def _listen(self) -> None:
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.CharacterDataHandler = self._texts.append

    # These two run for every element, so they call nothing in the usual case.
    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent, texts = self._element, self._texts
        if texts:
            if len(texts) > 1 or not texts[0].isspace():
                self._keep_text("".join(texts).strip())
            texts.clear()
        element = parent.inner.get(name) or self._inner(parent, name)
        if element.role or element.opened > parent.opened:
            element = self._open(element)
            if self._skipping:
                return
        self._count = element.opened = self._count + 1
        self._element = element
        if attributes:
            self._keep_attributes(element, attributes)

    def _end(self, _name: str) -> None:
        element, texts = self._element, self._texts
        if texts:
            if text := "".join(texts).strip():
                if element.key in self._fields:
                    self._keep_text(text)
                else:
                    self._fields[element.key] = text
            texts.clear()
        if element.role:
            self._close()
        self._element = element.parent

    def _keep_text(self, text: str) -> None:
        """Other elements may stand between the parts of an element's text."""
        key = self._element.key
        if text:
            self._fields[key] = f"{self._fields[key]} {text}" if key in self._fields else text

    def _keep_attributes(self, element: _Element, attributes: dict[str, str]) -> None:
        for name, value in attributes.items():
            if name not in element.attributes:
                local = local_name(name)
                is_data = name.partition(":")[0] != "xmlns" and not (local != name and local in _NOT_DATA)
                step = f"@{name}" if local == name else f"@:{local}"
                element.attributes[name] = self._key(element, step) if is_data else None
            if (key := element.attributes[name]) is not None and (text := value.strip()):
                # Two prefixes or spellings may have given one name.
                self._fields[self._key(element, f"@{name}_2") if key in self._fields else key] = text

    def _key(self, element: _Element, step: str) -> int | str:
        steps = (*element.source.steps, step)
        self._paths += 1
        check_growth(element.path, self._paths, self._file)
        if isinstance(element.key, str):
            return "/".join(steps)
        return self._columns.number(Source(element.source.owner, steps), (*element.path, step), self._file)

    def _inner(self, parent: _Element, name: str) -> _Element:
        local = local_name(name)
        element = parent.inner.get(local) or self._new(parent, local)
        if element.role is None:
            # Spellings that differ in letter case are one field. No name has a blank.
            element = parent.inner.setdefault(f" {local.lower()}", element)
        parent.inner[name] = parent.inner[local] = element
        return element

    def _new(self, parent: _Element, name: str) -> _Element:
        path = (*parent.path, name)
        check_growth(path, self._paths, self._file)
        if self._choice.skips(path):
            self._columns.holders.add(parent.source)
            return _Element(path, parent, "skipped", parent.source, "")
        if path in self._places or path in self._ancestors:
            depth = [step.lower() for step in path].count(name.lower())
            source = Source("" if path in self._places else name if depth == 1 else f"{name}_{depth}", ())
            key = self._columns.number(source, path, self._file)
            return _Element(path, parent, "ancestor" if source.owner else "row", source, key)
        in_row = any(path[: len(place)] == place for place in self._places)
        if parent is self._document or (not in_row and ends_in(path, self._choice.rows)):
            self.root = path[0]
            raise UnmappedError
        source = Source(parent.source.owner, (*parent.source.steps, name))
        return _Element(path, parent, None, source, self._key(parent, name))

    def _open(self, element: _Element) -> _Element:
        if element.parent is self._document:
            self.root, self.skipped = element.path[0], element.role == "skipped"
        if element.role == "skipped":
            self._skip()
            return element
        if element.role is None:
            if element.repeat is None:
                element.repeat = _Element(element.path, element.parent, "repeat", Source("", ()), _OWN_TEXT)
                element.repeat.more = self._key(element, MORE)
            element = element.repeat
        self._fields = {}
        self._scopes.append(_Scope(element, self._fields, self._spool.rows, self._parser.CurrentLineNumber))
        return element

    def _close(self) -> None:
        scope = self._scopes.pop()
        outer, fields, element = self._scopes[-1], scope.fields, scope.element
        self._fields = outer.fields
        rows = self._spool.rows - scope.first_row
        if scope.lists and element.role != "repeat":
            fields |= {key: f"[{','.join(fields[key])}]" for key in scope.lists}
            if rows > 1:
                self._checked_size(scope)
        if element.role == "row":
            self._spool.add_row(fields, scope.line)
            self._note_document(scope, outer)
        elif element.role == "repeat":
            self._add_repeat(element, fields, outer)
        elif rows:
            self._spool.add_ancestor(fields, scope.first_row)
            self._note_document(scope, outer)
        elif fields:
            self._rowless[element.path[-1]] += 1

    def _note_document(self, scope: _Scope, outer: _Scope) -> None:
        if self._columns.keys:
            content = hash((scope.content, *scope.fields.values()))
            outer.content = hash((outer.content, content))
            if key := [scope.fields[each] for each in self._columns.keys if each in scope.fields]:
                self._documents.add(key, content, scope.element.path, range(scope.first_row, self._spool.rows))

    def _add_repeat(self, element: _Element, fields: Fields, outer: _Scope) -> None:
        value = fields if fields.keys() - {_OWN_TEXT} else fields.get(_OWN_TEXT)
        if element.more not in outer.fields:
            outer.fields[element.more] = []
            outer.lists = {**(outer.lists or {}), element.more: element}
        outer.fields[element.more].append(value if outer.element.role == "repeat" else _as_json(value))

    def _skip(self) -> None:
        def start(_name: str, _attributes: object) -> None:
            self._skipping += 1
            if self._skipping > MAX_DEPTH:
                raise too_deep(self._file)

        def end(_name: str) -> None:
            self._skipping -= 1
            if not self._skipping:
                self._listen()

        self._skipping = 1
        self._parser.StartElementHandler, self._parser.EndElementHandler = start, end
        self._parser.CharacterDataHandler = None

    def _checked_size(self, scope: _Scope) -> int:
        rows = self._spool.rows - scope.first_row
        for key, repeat in (scope.lists or {}).items():
            if rows and (size := _size(scope.fields[key])) > _SHORT_LIST and size * rows > _MAX_COPIED:
                raise _copied_too_often(repeat.path, rows, self._file)
        return _size(scope.fields)


def _size(value: object) -> int:
    if isinstance(value, str):
        return len(value)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sum(map(_size, inner)) + 16 * len(inner)


def _copied_too_often(path: Path, rows: int, file: str) -> DataError:
    return DataError(
        _(
            "{file} has a long list of {name} beside the rows, which would be copied into each of {rows} rows.",
            file=file,
            name=path[-1],
            rows=number(rows),
        ),
        _("List {name} in Skip, and read it with a node of its own.", name=path[-1]),
    )
