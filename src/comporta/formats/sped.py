"""Makes a table of one type of record of SPED files, with fields of the records above it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, zip_longest

import pyarrow as pa

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.cells import text_scalar
from comporta.formats.declared import TIMES
from comporta.formats.fields import BATCH_CELLS, lines_of, require_free, trimmed, typed_fields
from comporta.formats.grid import place_in
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still
from comporta.formats.sped_books import Book, book_of
from comporta.formats.sped_types import Shown, implied_type
from comporta.formats.tabular import Settings
from comporta.formats.typing import Chunk
from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _, number

_LAST_RECORD = re.compile(rb"(?<=[\r\n])\|9999\|[0-9]+\|")
_RECORD = re.compile(r"\|[0-9A-Z][0-9]{3}\|")
_DOCUMENTS = ("J800", "J801", "Y800")
"""These hold a whole document, which may have line breaks."""
_MAX_FIELDS = 500
_TAIL = 1 << 20

Field = tuple[str, int]
"""A record's type and a position in it. The type itself is at 1, as in the official guides."""


@dataclass(frozen=True)
class Request:
    record: str
    parents: Sequence[str] = ()
    """Those whose every field is wanted."""
    names: Mapping[Field, str] = field(default_factory=dict)
    encoding: str | None = None

    @property
    def above(self) -> list[str]:
        asked = dict.fromkeys([*self.parents, *(record for record, _position in self.names)])
        return [record for record in asked if record != self.record]

    def name(self, of: Field) -> str:
        return self.names.get(of) or f"{of[0]}_{of[1]:02}"


_Row = tuple[int, list[list[str]]]
"""A line's number, and the fields of its record and then of each one above it."""


@dataclass
class _Contents:
    """What a file was found to hold."""

    counts: Counter[str] = field(default_factory=Counter)
    subjects: list[tuple[Book, list[str]]] = field(default_factory=list)
    """Of each book in it that gave rows: its kind, and its establishment and period."""


def sped_table(files: Sequence[File], request: Request, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    # A field's type follows from all its values, so the files are read twice.
    shown: dict[Field, Shown] = defaultdict(Shown)
    contents = [(file, _Contents()) for file in files]
    for file, found in contents:
        for columns, _lines in _batches(file, request, runtime, found):
            for each, texts in columns.items():
                shown[each].see(texts)
        if not found.subjects:
            text = _("{file} has no {record} record. It has {records}.")
            notes.log(lacking := text.format(file=file.name, record=request.record, records=", ".join(found.counts)))
    if not (book := _only_book(contents, notes)):
        notes.warn("file-unmatched", lacking, False)
    _require_named(request, list(shown))
    order = [request.record, *request.above]
    fields = sorted({*shown, *request.names}, key=lambda each: (order.index(each[0]), each[1]))
    implied = {}
    for record, position in fields:
        name, kinds = request.name((record, position)), book.kinds.get(record, "") if book else ""
        implied[name] = implied_type(name, kinds[position - 2 : position - 1], shown[record, position])
    if len(implied) < len(fields):
        [(name, _count)] = Counter(map(request.name, fields)).most_common(1)
        raise DataError(_("Columns gives the name {name} to a second field.", name=name), _("Name them apart."))
    require_free(settings.file_column, implied, files[0].name)
    if not book:
        implied = dict.fromkeys(map(str.upper, settings.types)) | implied

    def chunks() -> Iterator[Chunk]:
        for file in files:
            for columns, lines in _batches(file, request, runtime, _Contents()):
                named = {request.name(each): texts for each, texts in columns.items()}
                if settings.file_column:
                    named[settings.file_column.upper()] = pa.repeat(text_scalar(file.name), len(lines))
                yield Chunk(pa.record_batch(named), partial(_place, file.name, lines))

    types = {
        name: replace(kind, format=kind.format or "ddMMyyyy") if kind.kind in TIMES else kind
        for name, kind in settings.types.items()
    }
    return typed_fields(chunks(), implied, replace(settings, decimal=",", types=types), runtime, notes)


def _only_book(contents: list[tuple[File, _Contents]], notes: Notes) -> Book | None:
    """Two kinds of book give one record other fields, and list the same invoices. So do a book and its correction."""
    books = [(file.name, *each) for file, found in contents for each in found.subjects]
    firsts: dict[tuple[str, ...], str] = {}
    for file, book, subject in books:
        if book is not books[0][1]:
            cause = _("{one} is a book of {kind}, and {other} of {other_kind}.")
            raise DataError(
                cause.format(one=books[0][0], kind=books[0][1].name, other=file, other_kind=book.name),
                _("Narrow Path, and read each kind with a node of its own."),
            )
        if first := firsts.get(tuple(subject)):
            text = _(
                "{one} and {other} are books of one establishment and period, so their rows would count twice. "
                "If one corrects the other, leave only that one in Path."
            )
            notes.warn("document-twice", text.format(one=first, other=file), True)
        firsts[tuple(subject)] = file
    return books[0][1] if books else None


def _place(file: str, lines: list[int], row: int) -> str:
    return place_in(file, lines[row])


def _require_named(request: Request, found: list[Field]) -> None:
    for (record, position), name in request.names.items():
        if found and (record, position) not in found:
            raise DataError(
                _(
                    "{name} is the field {position} of {record}, which has fewer.",
                    name=name,
                    position=position,
                    record=record,
                ),
                _("Count from 1, which is the record's type, as the official guide does."),
            )


def _batches(
    file: File, request: Request, runtime: Runtime, found: _Contents
) -> Iterator[tuple[dict[Field, pa.Array], list[int]]]:
    rows, records = _rows(file, request, runtime, found), [request.record, *request.above]
    while batch := list(islice(rows, BATCH_CELLS // 40)):
        columns = {}
        for place, record in enumerate(records):
            whole = record == request.record or record in request.parents
            for position, texts in enumerate(zip_longest(*(row[place] for _line, row in batch)), start=1):
                if (whole and position > 1) or (record, position) in request.names:
                    columns[record, position] = trimmed(pa.array(texts, pa.string()))
        yield columns, [line for line, _row in batch]


def _rows(file: File, request: Request, runtime: Runtime, found: _Contents) -> Iterator[_Row]:
    above = request.above
    for line, text in _records(file, request.encoding, runtime):
        record = text[1:5]
        found.counts[record] += 1
        if record == "0000":
            book = book_of(opening := text[1:].split("|"))
            subject = [value for position, value in enumerate(opening, start=1) if position in book.subject]
            latest: dict[str, list[str]] = {}
            widths: dict[str, int] = {}
        if record == request.record and record not in widths:
            found.subjects.append((book, subject))
        if record == request.record or record in above:
            fields = text[1:-1].split("|")
            if not text.endswith("|") or len(fields) != widths.setdefault(record, min(len(fields), _MAX_FIELDS)):
                raise DataError(
                    _(
                        "{place} does not have the fields of the other {record} records.",
                        place=place_in(file.name, line),
                        record=record,
                    ),
                    _("A value may hold a | or a line break. Correct it, and generate the file again."),
                )
            latest[record] = fields
        for parent in above:
            # The next C100 ends what the last one had below it.
            if parent in latest and record != parent and not book.is_above(parent, record):
                del latest[parent]
        if record == request.record:
            for parent in above:
                if parent not in latest:
                    raise _no_parent(parent, record, place_in(file.name, line), found.counts)
            yield line, [latest[each] for each in (record, *above)]


def _no_parent(parent: str, record: str, place: str, counts: Counter[str]) -> DataError:
    cause = _("{parent} is no parent of the {record} at {place}.", parent=parent, record=record, place=place)
    return DataError(
        cause + ("" if counts[parent] else suggestion(parent, list(counts))),
        _("Read {parent} with a node of its own, and join the two.", parent=parent),
    )


def _records(file: File, encoding: str | None, runtime: Runtime) -> Iterator[tuple[int, str]]:
    """The lines from each 0000 to its 9999, whose count they must match."""
    records = lines = 0
    record = document_end = ""
    for line, padded in lines_of(file, encoding, runtime, _text_size(file)):
        if document_end:
            lines += 1
            document_end = "" if padded.rstrip().endswith(document_end) else document_end
        elif text := padded.strip():
            if not (_RECORD.match(text) if records else text.startswith("|0000|")):
                raise DataError(
                    _("{place} is not a SPED record: {start}", place=place_in(file.name, line), start=text[:30]),
                    _("A SPED file starts with |0000| and has a record to a line. Generate or copy it again."),
                )
            records, lines, record = records + 1, lines + 1, text[1:5]
            if record in _DOCUMENTS and not text.endswith(f"{record}FIM|"):
                document_end = f"{record}FIM|"
            yield line, text
            if record == "9999":
                if (told := text[6:].partition("|")[0]).lstrip("0") not in (str(records), str(lines)):
                    cause = _("{file} has {count} lines, and its 9999 record says {told}.")
                    raise _incomplete(cause.format(file=file.name, count=number(records), told=told))
                records = lines = 0
    if record != "9999":
        raise _incomplete(_("{file} ends before its 9999 record.", file=file.name))


def _incomplete(cause: str) -> DataError:
    return DataError(cause, _("It was cut short or edited. Generate or copy it again."))


def _text_size(file: File) -> int:
    """Up to the signature, which follows the last record and is no text."""
    with holding_still(file), file.path.open("rb") as source:
        size = file.path.stat().st_size
        source.seek(start := max(size - _TAIL, 0))
        tail = source.read()
    ends = [found.end() for found in _LAST_RECORD.finditer(tail)]
    return start + ends[-1] if ends and b"|0000|" not in tail[ends[-1] :] else size
