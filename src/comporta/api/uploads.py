"""The files that users upload to a tenant, for its flows to read."""

# mypy: disable-error-code="empty-body"

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from pydantic import Field

from comporta.api.cancellation import Cancellation
from comporta.api.operations import Area, operation
from comporta.model.disk import writing_to
from comporta.model.errors import ConflictError, DataError, NotFoundError, UsageError, suggestion
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.values import Value

BYTES = "application/octet-stream"
CHUNK_BYTES = 1 << 20
LIMIT_VARIABLE = "COMPORTA_UPLOAD_LIMIT"


class FileFacts(Value):
    name: str
    size: int
    sha256: str
    uploaded_when: datetime
    uploaded_by: str | None
    """The user's name; None for a command on the tenant's own machine."""


class FileVersion(FileFacts):
    """One upload of a file. Its bytes never change."""

    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    """Its name in the warehouse."""


class UploadedFile(FileFacts):
    flow_ids: list[int]
    """The flows whose `Path` may mean it."""


class FileList(Value):
    max_bytes: int
    """The size of the largest file that the tenant takes."""
    files: list[UploadedFile]


class Files(Area):
    @operation("files.list_files", "GET /files", "viewer", "files.operations:list_files")
    def list(self) -> FileList: ...

    # `size` is what the chunks must come to, if that is known.
    @operation("files.put_file", "PUT /files/{name}", "editor", "files.operations:put")
    def put(self, name: str, chunks: Iterable[bytes], size: int | None, replace: bool = False) -> UploadedFile:
        """The body is the file. It is kept whole or not at all, and a name that is taken needs `replace`."""

    # Not for viewers: a file may hold more than its flows load.
    @operation("files.get_file", "GET /files/{name}", "editor", "files.operations:download")
    def get(self, name: str) -> Iterator[bytes]: ...

    @operation("files.remove_file", "DELETE /files/{name}", "editor", "files.operations:remove")
    def remove(self, name: str, force: bool = False) -> None:
        """`force` removes it though flows read it."""


class TooLargeError(UsageError):
    """A file is past the tenant's limit."""


def require_size(name: str, size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            _("{name} is larger than the limit of {count} bytes.", name=name, count=number(most)),
            _("Zip it, or raise {name} where the tenant runs.", name=LIMIT_VARIABLE),
        )
    if not size:
        raise UsageError(_("{name} is empty.", name=name), _("Save or copy it again."))


def name_taken(name: str) -> ConflictError:
    return ConflictError(
        _("the tenant has a file called {name} already.", name=name),
        advise(
            _("Choose another name, or put this one in its place with --replace."),
            _("Choose another name, or upload it again and choose to replace the old one."),
        ),
    )


def no_file(name: str, known: Iterable[str]) -> NotFoundError:
    return NotFoundError(
        _("no uploaded file matches {name}.", name=name) + suggestion(name, known),
        advise(
            _("See the files with 'comporta file list', or upload it with 'comporta file put'."),
            _("Check its name, or upload it."),
            "files",
        ),
    )


def damaged(file: FileFacts) -> DataError:
    return DataError(
        _("the tenant's copy of {name} is missing or damaged.", name=file.name),
        advise(
            _("Upload it again with --replace, or remove it."),
            _("Upload it again in the old one's place, or remove it."),
            "files",
        ),
    )


def checked(chunks: Iterable[bytes], file: FileFacts) -> Iterator[bytes]:
    """Passes a file's bytes on. The last wait for its hash, so that nobody gets the whole of a damaged one."""
    digest, last = hashlib.sha256(), b""
    for chunk in chunks:
        if last:
            yield last
        digest.update(last := chunk)
    if digest.hexdigest() != file.sha256:
        raise damaged(file)
    yield last


def save(chunks: Iterable[bytes], path: Path, cancellation: Cancellation) -> None:
    with writing_to(path.parent), path.open("wb") as file:
        for chunk in chunks:
            cancellation.check()
            file.write(chunk)
