"""What the readers of XML, fixed-width and SPED files share: lines of text, and the typing of named fields."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, find_column
from comporta.formats.declared import Declared
from comporta.formats.evidence import Conventions, Evidence
from comporta.formats.grid import place_in
from comporta.formats.notes import Notes
from comporta.formats.numbers import Numbers
from comporta.formats.paths import File, holding_still
from comporta.formats.tabular import Settings, file_column_taken
from comporta.formats.text import UndecodableError, as_utf8
from comporta.formats.typing import Chunk, by_column, surveyed
from comporta.formats.verdicts import verdicts
from comporta.model.errors import DataError
from comporta.model.i18n import _

TEXT = Declared("text")
BATCH_CELLS = 300_000
_BLOCK = 1 << 20
_MAX_LINE = 64 << 20


def typed_fields(
    chunks: Iterable[Chunk],
    implied: Mapping[str, Declared | None],
    settings: Settings,
    runtime: Runtime,
    notes: Notes,
    machine: bool = False,
) -> Stream:
    """`implied` has every column but the file's, with the type that the format gives it; None is for detecting.

    With `machine`, a point sets off a fraction, unless some column shows that a comma does.
    """
    columns = {**implied, **({settings.file_column.upper(): TEXT} if settings.file_column else {})}
    types = {name: kind for name, kind in columns.items() if kind}
    types |= {name: TEXT for name in columns if name in settings.texts and name not in types}
    types |= by_column(settings.types, list(columns))
    conventions = Conventions(decimal=settings.decimal, date_format=settings.date_format)
    pieces = (partial(_nulled, chunk, settings) for chunk in chunks)
    found = surveyed(pieces, types.get, conventions, runtime)
    evidence = {name: found.evidence.get(name, {}) for name in columns}
    if machine and not any(map(_shows_commas, evidence.values())):
        conventions = replace(conventions, machine=True)
    return found.converted(verdicts(evidence, types, conventions, notes))


def _shows_commas(found: Evidence) -> bool:
    """Whether a column's numbers have commas, or can be read only with a decimal comma."""
    fitting = {
        way.mark: tally for way, tally in found.items() if isinstance(way, Numbers) and not tally.counts["misfit"]
    }
    marked = fitting[","].firsts.get("marked") if "," in fitting else None
    return marked is not None and ("," in marked.text or "." not in fitting)


def _nulled(chunk: Chunk, settings: Settings) -> Chunk:
    if not settings.null_values:
        return chunk
    words = pa.array(settings.null_values, pa.string())
    columns = [pc.if_else(pc.is_in(column, words), None, column) for column in chunk.batch.columns]
    return Chunk(pa.record_batch(columns, names=chunk.batch.schema.names), chunk.where)


def require_free(file_column: str | None, names: Iterable[str], file: str) -> None:
    if file_column and find_column(file_column, names):
        raise file_column_taken(file_column.upper(), file)


def trimmed(texts: pa.Array) -> pa.Array:
    """Without padding, and null where nothing else is left."""
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def lines_of(file: File, encoding: str | None, runtime: Runtime, size: int | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number, and without its end. `size` is how many of the file's bytes are text."""
    with holding_still(file), file.path.open("rb") as source:
        size = file.path.stat().st_size if size is None else size
        blocks = (source.read(min(_BLOCK, size - start)) for start in range(0, size, _BLOCK))
        count, rest = 0, b""
        try:
            for block in as_utf8(blocks, encoding):
                runtime.cancellation.check()
                # The last line may go on in the next block, if only with the second half of its end.
                *whole, rest = (rest + block).splitlines(keepends=True) or [b""]
                for line in whole:
                    yield (count := count + 1), unicodedata.normalize("NFC", line.rstrip(b"\r\n").decode())
                if len(rest) > _MAX_LINE:
                    place = place_in(file.name, count + 1)
                    raise DataError(
                        _("{place} has more than {limit} MB.", place=place, limit=_MAX_LINE >> 20),
                        _("Check Format: this one is for files of lines."),
                    )
        except UndecodableError as error:
            place = place_in(file.name, count + 1 + rest.endswith((b"\r", b"\n")))
            raise DataError(f"{place}: {error.cause}", error.advice) from None
        if rest := rest.rstrip(b"\r\n\x1a"):
            yield count + 1, unicodedata.normalize("NFC", rest.decode())
        elif not count:
            raise empty_file(file)


def empty_file(file: File) -> DataError:
    return DataError(_("{file} is empty.", file=file.name), _("Its export may have failed. Generate or copy it again."))
