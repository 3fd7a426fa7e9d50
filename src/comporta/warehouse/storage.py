"""Where the tables are: in a folder, or under a prefix on S3."""

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pyarrow import fs

from comporta.api.files import DataFile, Folder
from comporta.api.stores import StoreError
from comporta.model.disk import patiently, writing_to
from comporta.model.i18n import _
from comporta.warehouse.bucket import Bucket
from comporta.warehouse.vectors import stored_paths

T = TypeVar("T")
R = TypeVar("R")
CLAIM = "_comporta"
"""The folder, on S3, that says whose the prefix is."""
_REQUESTS_AT_ONCE = 16
_PROMPT_SECONDS = 5


@dataclass(frozen=True)
class Storage:
    filesystem: fs.FileSystem
    root: str
    """A path in `filesystem`."""
    uri: str
    """The same place, as Delta Lake names it."""
    bucket: Bucket | None = None
    owner: str = ""
    """The name of the tenant's marker on S3. Without it, the storage can only stage files for a job."""
    _by_thread: threading.local = field(default_factory=threading.local, compare=False)

    @classmethod
    def local(cls, folder: Path) -> "Storage":
        return cls(fs.LocalFileSystem(), folder.as_posix(), folder.as_uri())

    @classmethod
    def s3(cls, uri: str, owner: str) -> "Storage":
        bucket = Bucket.from_environment(uri)
        return cls(bucket.filesystem(), uri.removeprefix("s3://"), uri, bucket, owner)

    @property
    def is_local(self) -> bool:
        return self.bucket is None

    @property
    def delta_options(self) -> dict[str, str] | None:
        return self.bucket.delta_options if self.bucket else None

    @property
    def marker(self) -> str:
        return f"{self.root}/{CLAIM}/{self.owner}"

    def table_path(self, table: int) -> str:
        return f"{self.root}/{table}"

    def table_uri(self, table: int) -> str:
        return f"{self.uri}/{table}"

    def location(self, table: int) -> str:
        """The table's path or URI, for another engine."""
        return self.table_path(table) if self.is_local else self.table_uri(table)

    def reaching(self) -> AbstractContextManager[None]:
        """Turns the store's failures inside it into a StoreError."""
        return self.bucket.reaching() if self.bucket else nullcontext()

    def confirm(self) -> None:
        """Raises unless this is the tenant's warehouse. A wrong store or a lost bucket would pass for an empty one."""
        with self.reaching():
            if self.bucket is None or self._prompt.get_file_info(self.marker).is_file:
                return
        facts = {"uri": self.uri, "store": self.bucket.endpoint or self.bucket.region}
        raise StoreError(
            _("{uri} ({store}) lacks the marker of this tenant's warehouse.", **facts),
            _("Check that the AWS_* settings name the right store. If the warehouse was lost, restore a backup."),
        )

    @cached_property
    def _prompt(self) -> fs.FileSystem:
        """The filesystem with a short timeout, for small requests."""
        return self.bucket.filesystem(_PROMPT_SECONDS) if self.bucket else self.filesystem

    def tag(self, path: str) -> Hashable | None:
        """What tells a file from another of its name; None if it is not there."""
        with self.reaching(), suppress(FileNotFoundError):
            if self.is_local:
                found = Path(path).stat()
                return found.st_ino, found.st_size, found.st_mtime_ns
            with self._prompt.open_input_file(path) as file:
                return bytes(file.metadata()["ETag"])
        return None

    @property
    def opened(self) -> dict[int, Any]:
        """The logs that this thread last opened. A commit changes its own, so threads share none."""
        return vars(self._by_thread).setdefault("opened", {})  # type: ignore[no-any-return]

    def each(self, request: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with self.reaching():
            return _side_by_side(self.filesystem, request, items)

    def staging(self, name: str) -> Folder:
        """The staging folder of that name. It can be pickled, and then holds no key."""
        path = f"{self.root}/_staging/{name}"
        if self.is_local:
            self.filesystem.create_dir(path)
        elif self.owner and getattr(self._by_thread, "confirmed", None) != name:
            self.confirm()
            self._by_thread.confirmed = name
        return Folder(self.filesystem, path, _unheard)

    @contextmanager
    def staging_for(self, name: str) -> Iterator[Folder]:
        """A staging folder that is cleared on leaving. A run's is cleared when its record is closed instead."""
        try:
            yield self.staging(name)
        finally:
            self.clear_staging(name)

    def stagings(self) -> list[str]:
        """The names of the staging folders."""
        with self.reaching():
            found = self._prompt.get_file_info(fs.FileSelector(f"{self.root}/_staging", allow_not_found=True))
        return [each.base_name for each in found]

    def clear_staging(self, name: str) -> None:
        """What cannot be deleted now is taken by a later run."""
        path = f"{self.root}/_staging/{name}"
        if self.is_local:
            # Arrow would stop at the first file that is held.
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                self.filesystem.delete_dir(path)

    def put_new(self, path: str, content: bytes) -> None:
        """Writes a file whole or not at all. It raises OSError if there is one of that name."""
        if self.bucket:
            self.bucket.put_new(path, content)
            return
        # Delta Lake's readers skip a name that ends so.
        draft = Path(f"{path}#{uuid.uuid4().int >> 96}")
        try:
            draft.write_bytes(content)
            self.sync([str(draft)])
            patiently(os.link, draft, path)
        finally:
            with suppress(OSError):
                draft.unlink()

    def sync(self, paths: Iterable[str]) -> None:
        """Put these files and folders on the disk itself. Nothing else does, and a power cut would show it."""
        for path in paths if self.is_local else ():
            if os.name == "nt" and Path(path).is_dir():
                continue
            descriptor = patiently(os.open, path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
            try:
                # A network share may tell of a full disk only now.
                with writing_to(Path(path).parent):
                    os.fsync(descriptor)
            finally:
                os.close(descriptor)


def lost_file(filesystem: fs.FileSystem, files: list[DataFile]) -> str | None:
    """The path of the first file that is missing, or not of its size."""
    # A vector is checked when it is read, so its file need only be there.
    sizes: dict[str, int | None] = {}
    for file in files:
        sizes.update(zip(stored_paths(file.path), (file.size, None), strict=False))
    found = zip(sizes.items(), _side_by_side(filesystem, filesystem.get_file_info, sizes), strict=True)
    return next((path for (path, size), info in found if not info.is_file or size not in (None, info.size)), None)


def _side_by_side(filesystem: fs.FileSystem, request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Makes the requests side by side on S3, where most of their time is waiting, and in turn on a disk."""
    if filesystem.type_name == "local":
        return [request(item) for item in items]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(request, items))


def _unheard(_file: DataFile) -> None:
    pass
