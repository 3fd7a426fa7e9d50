"""Makes a table of one type of record of SPED files, with fields of the records above it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import pyarrow as pa

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.cells import text_scalar
from comporta.formats.declared import TIMES
from comporta.formats.fields import BATCH_CELLS, lines_of, require_free, trimmed, typed_fields
from comporta.formats.grid import place_in
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still
from comporta.formats.sped_records import Shown, can_be_parent, implied_type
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


def sped_table(files: Sequence[File], request: Request, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    # A field's type follows from all its values, so the files are read twice.
    shown: dict[Field, Shown] = defaultdict(Shown)
    lacking = []
    for file in files:
        counts: Counter[str] = Counter()
        for columns, _lines in _batches(file, request, runtime, counts):
            for each, texts in columns.items():
                shown[each].see(texts)
        if not counts[request.record]:
            text = _("{file} has no {record} record. It has {records}.")
            lacking.append(text.format(file=file.name, record=request.record, records=", ".join(counts)))
            notes.log(lacking[-1])
    if len(lacking) == len(files):
        notes.warn("file-unmatched", lacking[0], False)
    _require_named(request, list(shown))
    order = [request.record, *request.above]
    fields = sorted({*shown, *request.names}, key=lambda each: (order.index(each[0]), each[1]))
    implied = {request.name(each): implied_type(*each, request.name(each), shown[each]) for each in fields}
    if len(implied) < len(fields):
        [(name, _count)] = Counter(map(request.name, fields)).most_common(1)
        raise DataError(_("Columns gives the name {name} to a second field.", name=name), _("Name them apart."))
    require_free(settings.file_column, implied, files[0].name)
    if len(lacking) == len(files):
        implied = dict.fromkeys(map(str.upper, settings.types)) | implied

    def chunks() -> Iterator[Chunk]:
        for file in files:
            for columns, lines in _batches(file, request, runtime, Counter()):
                named = {request.name(each): texts for each, texts in columns.items()}
                if settings.file_column:
                    named[settings.file_column.upper()] = pa.repeat(text_scalar(file.name), len(lines))
                yield Chunk(pa.record_batch(named), partial(_place, file.name, lines))

    types = {
        name: replace(kind, format=kind.format or "ddMMyyyy") if kind.kind in TIMES else kind
        for name, kind in settings.types.items()
    }
    return typed_fields(chunks(), implied, replace(settings, decimal=",", types=types), runtime, notes)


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
    file: File, request: Request, runtime: Runtime, counts: Counter[str]
) -> Iterator[tuple[dict[Field, pa.Array], list[int]]]:
    rows, records = _rows(file, request, runtime, counts), [request.record, *request.above]
    while batch := list(islice(rows, BATCH_CELLS // 40)):
        columns = {}
        for place, record in enumerate(records):
            whole = record == request.record or record in request.parents
            for position, texts in enumerate(zip(*(row[place] for _line, row in batch), strict=True), start=1):
                if (whole and position > 1) or (record, position) in request.names:
                    columns[record, position] = trimmed(pa.array(texts, pa.string()))
        yield columns, [line for line, _row in batch]


def _rows(file: File, request: Request, runtime: Runtime, counts: Counter[str]) -> Iterator[_Row]:
    above = request.above
    latest: dict[str, list[str]] = {}
    widths: dict[str, int] = {}
    singles = [parent for parent in above if not can_be_parent(parent, request.record)]
    for line, text in _records(file, request.encoding, runtime):
        record = text[1:5]
        counts[record] += 1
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
            if parent in latest and parent not in singles and record < parent and can_be_parent(record, parent):
                del latest[parent]
        if record == request.record:
            for parent in above:
                if parent not in latest or (parent in singles and parent != "0000" and counts[parent] > 1):
                    raise _no_parent(parent, record, place_in(file.name, line), counts)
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
