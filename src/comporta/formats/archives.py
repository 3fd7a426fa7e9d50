"""Unpacks zip and gzip files into the scratch folder, within limits."""

import gzip
import os
import re
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO

from pydantic import ByteSize, TypeAdapter, ValidationError

from comporta.columnar.runtime import Runtime
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.zip_members import chosen, is_workbook, named_members
from comporta.model.disk import writing_to
from comporta.model.errors import DataError, UsageError
from comporta.model.i18n import _, number

_BLOCK = 1 << 20
_MAX_DEPTH = 4
_SIZE, _COUNT = "COMPORTA_UNPACK_LIMIT", "COMPORTA_UNPACK_FILES"
_DEFAULTS = {_SIZE: "4GB", _COUNT: "200000"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".ods")
_SPLIT_MARK = b"PK\7\x08"
"""All that may stand before a zip's first file."""
_STORED_NAME = re.compile(rb"\x1f\x8b\x08\x08.{6}([^\0]*)", re.DOTALL)


@contextmanager
def unpacked(
    files: list[File], endings: tuple[str, ...], runtime: Runtime, notes: Notes, members: str | None = None
) -> Iterator[list[File]]:
    """The files, with each archive's own in its place. An unpacked file's path has the ending of its format."""
    unpacker, found = _Unpacker(endings, runtime), []
    try:
        for file in files:
            unpacker.left_out = []
            with holding_still(file):
                inside = list(unpacker.files(file, members, 0))
            left_out = _listed([name.removeprefix(f"{file.name}/") for name in unpacker.left_out])
            if not inside:
                raise DataError(
                    _("{file} holds no file to read. It has: {names}.", file=file.name, names=left_out or "-"),
                    _("Name its files in Members, with ** for any folders, as in **/*.dat, or narrow Path."),
                )
            if left_out:
                notes.log(_("{file}: these files were left out: {names}.", file=file.name, names=left_out))
            found += inside
        yield found
    finally:
        shutil.rmtree(unpacker.folder, ignore_errors=True)


class _Unpacker:
    """Counts what all the archives of one node unpack to."""

    def __init__(self, endings: tuple[str, ...], runtime: Runtime) -> None:
        self.folder = runtime.scratch / uuid.uuid4().hex
        self.left_out: list[str] = []
        self._endings, self._cancellation = endings, runtime.cancellation
        self._bytes = self._members = 0

    def files(self, file: File, members: str | None, depth: int, within: str = "") -> Iterator[File]:
        """`within` is the place of a zip inside another, which `members` sees as a folder."""
        self._cancellation.check()
        with file.path.open("rb") as source:
            start = source.read(512)
        ending = file.path.suffix.lower()
        is_gzip = start.startswith(b"\x1f\x8b")
        is_zip = ending == ".zip" or (start.startswith((b"PK\3\4", b"PK\5\6")) and ending not in _WORKBOOKS)
        if not (is_gzip or is_zip):
            yield file
        elif depth >= _MAX_DEPTH:
            raise DataError(
                _("{file} is packed more than {limit} times over.", file=file.name, limit=_MAX_DEPTH),
                _("Unpack it first."),
            )
        elif is_gzip:
            with gzip.open(file.path) as packed:
                inner = self._saved(packed, file.name, _inner_name(file, start))
            yield from self.files(inner, members, depth + 1, within)
        else:
            yield from self._unzipped(file, members, depth, within)

    def _unzipped(self, file: File, members: str | None, depth: int, within: str) -> Iterator[File]:
        with file.path.open("rb") as source:
            with _undamaged(file.name):
                # The count is at the file's end, and ZipFile has no way to tell it before it has parsed every entry.
                end = zipfile._EndRecData(source)  # type: ignore[attr-defined]
                self._require_room(file.name, members=(count := end[4] if end else 0))
                archive = zipfile.ZipFile(source)
            # Of a zip that was cut, zipfile would take the end of a zip inside it for its own.
            offsets = [member.header_offset for member in archive.infolist()]
            if len(offsets) < count or min(offsets, default=0) > len(_SPLIT_MARK):
                raise unreadable(file.name, _("its list of files is incomplete"))
            if is_workbook(archive):
                yield file
                return
            self._members += len(offsets)
            named = named_members(archive, file.name)
            wanted = chosen(list(named), self._endings, members, within)
            for name in (name for name in named if name not in wanted):
                self.left_out.append(f"{file.name}/{name}")
                # Opening it shows whether its name is damaged. That it could not be unpacked does no harm.
                with _undamaged(file.name), suppress(RuntimeError):
                    archive.open(named[name]).close()
            self._require_room(file.name, size=sum(named[name].file_size for name in wanted))
            for name, pattern in wanted.items():
                place = f"{file.name}/{name}"
                with _opened(archive, named[name], place) as packed:
                    inner = self._saved(packed, place, name)
                yield from self.files(inner, pattern, depth + 1, f"{within}{name}/")

    def _saved(self, packed: IO[bytes] | gzip.GzipFile, place: str, name: str) -> File:
        """Of the name that an archive gives, only a plain ending goes to the disk."""
        ending = re.search(r"\.[a-z0-9]{1,10}\Z", name.lower())
        path = self.folder / (uuid.uuid4().hex + (ending[0] if ending else ""))
        with writing_to(self.folder.parent):
            self.folder.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as target:
                while True:
                    self._cancellation.check()
                    with _undamaged(place):
                        block = packed.read(_BLOCK)
                    if not block:
                        return File(path, place)
                    self._bytes += len(block)
                    self._require_room(place)
                    target.write(block)

    @cached_property
    def _limits(self) -> tuple[int, int]:
        return _limit(_SIZE), _limit(_COUNT)

    def _require_room(self, place: str, size: int = 0, members: int = 0) -> None:
        most_bytes, most_members = self._limits
        if self._bytes + size > most_bytes:
            cause = _("with {file}, the archives unpack to more than {limit}.", file=place, limit=_setting(_SIZE))
            setting = _SIZE
        elif self._members + members > most_members:
            cause = _("with {file}, the archives hold more than {limit} files.", file=place, limit=number(most_members))
            setting = _COUNT
        else:
            return
        raise DataError(cause, _("Read fewer at a time, or raise {name} where the flow runs.", name=setting))


def _setting(name: str) -> str:
    return os.environ.get(name, _DEFAULTS[name])


def _limit(name: str) -> int:
    try:
        return TypeAdapter(ByteSize).validate_python(_setting(name))
    except ValidationError:
        raise UsageError(
            _("{name} is {text}.", name=name, text=_setting(name)),
            _("Set it to a value such as {example}.", example=_DEFAULTS[name]),
        ) from None


def _inner_name(file: File, start: bytes) -> str:
    """A gzip's name without .gz, unless only the name that it stores has an ending."""
    name = re.sub(r"(?i)\.gz(ip)?\Z", "", file.name)
    stored = _STORED_NAME.match(start)
    return stored[1].decode("latin-1") if stored and not PurePosixPath(name).suffix[1:].isalpha() else name


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> IO[bytes]:
    if member.flag_bits & 1:
        raise DataError(_("{file} is encrypted.", file=place), _("Unpack it first, or zip it without a password."))
    # Of the other methods, zipfile unpacks a piece of any size at once, which no limit could stop.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = zipfile.compressor_names.get(member.compress_type, member.compress_type)  # type: ignore[attr-defined]
        raise DataError(
            _("{file} is packed with the method {method}.", file=place, method=method),
            _("Unpack it first, or zip it with the usual method, Deflate."),
        )
    with _undamaged(place):
        return archive.open(member)


@contextmanager
def _undamaged(place: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, ValueError, OverflowError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        raise unreadable(place, str(error) or _("it ends too soon")) from None


def _listed(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f", … ({number(len(names))})" if names[10:] else "")
