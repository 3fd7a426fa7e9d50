"""A table's copy in a file, which is replaced whole and only by its owner.

A file and its mark cannot change in one step. So the mark goes first, in a ledger beside the file that lists the old
and the new content by their hashes, and the file's own hash tells which of the two holds.
"""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from comporta.api.host import Login
from comporta.columnar.export import Exported, export
from comporta.columnar.file_difference import Compared, compare_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.errors import RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.sources.file_servers.shelves import CHUNK, Shelf, shelf_of
from comporta.sources.file_servers.targets import credential_type, file_kind
from comporta.sources.file_servers.trip import Trip

T = TypeVar("T")
_LEDGER_BYTES = 64 << 10


@dataclass(frozen=True)
class Mark:
    owner: str
    identity: str
    """Of the Delta table, which is another once the table is made anew."""
    version: int


class _Ledger(BaseModel):
    marks: dict[str, Mark] = Field(min_length=1)
    """By the SHA-256 of the file."""
    draft: Annotated[str, Field(pattern=r"^\.[0-9a-f]{32}\.tmp$")]
    """What a killed writer may have left, for the next to remove."""


@dataclass(frozen=True)
class FileCopy:
    path: str
    type: str | None
    login: Login | None
    home: Path
    """Where a relative path starts."""
    runtime: Runtime

    def __post_init__(self) -> None:
        file_kind(self.path, self.type)
        wanted = credential_type(self.path, self.login is not None)
        if self.login and self.login.type != wanted:
            raise UsageError(
                _("{path} needs a credential of type {type}.", path=self.path, type=wanted),
                advise(_("Make one with: comporta new credential"), _("Choose another, or make one."), "credentials"),
            )

    def mark(self, owner: str) -> Mark | None:
        """What the file holds, or None if there is none. Raises unless it is as `owner` left it."""
        held = self._visit(lambda shelf, name: self._held(shelf, name, _ledger(shelf, name), owner, repair=False))
        return next(iter(held.values()), None)

    def write(self, stream: Stream, mark: Mark, repair: bool = False) -> Exported:
        """Replaces the file with these rows. With `repair`, also one of this owner's that has been changed since."""

        def replace(shelf: Shelf, name: str) -> None:
            before, ledger = shelf.entry(name), _ledger(shelf, name)
            held = self._held(shelf, name, ledger, mark.owner, repair)
            if ledger:
                with suppress(FileNotFoundError):
                    shelf.remove(ledger.draft)
            ledger = _Ledger(marks=held | {self._hash(_chunks(file)): mark}, draft=_draft_name())
            with _drafted(shelf, [ledger.model_dump_json().encode()], _draft_name(), _ledger_name(name)):
                pass
            with _drafted(shelf, self._until_cancelled(_chunks(file)), ledger.draft, name):
                self.runtime.cancellation.check()
                if shelf.entry(name) != before:
                    raise self._changed()

        with self._exported(stream) as (file, exported):
            self._visit(replace)
        return exported

    def compare(self, stream: Stream) -> Compared:
        """Compares the file's cells with those that these rows would give, in any order."""

        def fetch(shelf: Shelf, name: str) -> None:
            if (entry := shelf.entry(name)) and entry["type"] == "file":
                self._trip.save(shelf.chunks(name), found)

        with self._exported(stream) as (file, exported):
            found = file.with_stem("found")
            self._visit(fetch)
            return compare_files(file, found, file_kind(self.path, self.type), exported.rows, self.runtime)

    def _held(self, shelf: Shelf, name: str, ledger: _Ledger | None, owner: str, repair: bool) -> dict[str, Mark]:
        """The ledger's entry for the file as it is now."""
        if (entry := shelf.entry(name)) is None:
            return {}
        advice = _("Choose another path, or move that file away.")
        if ledger is None or entry["type"] != "file":
            raise RefusedError(_("{path} exists, and is no copy that Comporta made.", path=self.path), advice)
        if any(each.owner != owner for each in ledger.marks.values()):
            raise RefusedError(_("{path} is the copy of another table.", path=self.path), advice)
        if (digest := self._hash(shelf.chunks(name))) in ledger.marks:
            return {digest: ledger.marks[digest]}
        if not repair:
            raise self._changed()
        return {}

    def _changed(self) -> RefusedError:
        return RefusedError(
            _("{path} was changed by another program.", path=self.path), _("Move it away, and it is written anew.")
        )

    @contextmanager
    def _exported(self, stream: Stream) -> Iterator[tuple[Path, Exported]]:
        kind, rows = file_kind(self.path, self.type), stream.renamed([name.lower() for name in stream.schema.names])
        self.runtime.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.runtime.scratch, ignore_cleanup_errors=True) as folder:
            file = Path(folder) / f"rows.{kind}"
            yield file, export(rows, file, kind, self.runtime)

    @property
    def _trip(self) -> Trip:
        login, cancellation = self.login, self.runtime.cancellation
        return Trip(cancellation, login.password, login.retries) if login else Trip(cancellation)

    def _visit(self, work: Callable[[Shelf, str], T]) -> T:
        def visit() -> T:
            with shelf_of(self.path.strip(), self.login, self.home, self.runtime, self._trip) as (shelf, name):
                return work(shelf, name)

        return self._trip.make(visit) if self.login else visit()

    def _until_cancelled(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.runtime.cancellation.check()
            yield chunk

    def _hash(self, chunks: Iterable[bytes]) -> str:
        digest = hashlib.sha256()
        for chunk in self._until_cancelled(chunks):
            digest.update(chunk)
        return digest.hexdigest()


@contextmanager
def _drafted(shelf: Shelf, chunks: Iterable[bytes], draft: str, name: str) -> Iterator[None]:
    """Writes a draft, which takes the name when the block ends well."""
    try:
        shelf.put(chunks, draft, name)
        yield
        shelf.rename(draft, name)
    except Exception:
        with suppress(Exception):
            shelf.remove(draft)
        raise


def _ledger(shelf: Shelf, name: str) -> _Ledger | None:
    entry = shelf.entry(_ledger_name(name))
    if entry and entry["type"] == "file" and entry["size"] <= _LEDGER_BYTES:
        with suppress(ValidationError):
            return _Ledger.model_validate_json(b"".join(shelf.chunks(_ledger_name(name))))
    return None


def _ledger_name(name: str) -> str:
    return f".{name}.comporta"


def _draft_name() -> str:
    return f".{uuid.uuid4().hex}.tmp"


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk
