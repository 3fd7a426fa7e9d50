"""Where the tables are."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from comporta.api.files import Folder


@dataclass(frozen=True)
class Storage:
    filesystem: fs.FileSystem
    root: str
    """A path in `filesystem`."""
    uri: str
    """The same place, as Delta Lake names it."""

    @classmethod
    def local(cls, folder: Path) -> "Storage":
        return cls(fs.LocalFileSystem(), folder.as_posix(), folder.as_uri())

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def table_path(self, table: int) -> str:
        return f"{self.root}/{table}"

    def table_uri(self, table: int) -> str:
        return f"{self.uri}/{table}"

    def location(self, table: int) -> str:
        """What to give another engine."""
        return self.table_path(table) if self.is_local else self.table_uri(table)

    def staging(self, name: str) -> Folder:
        path = f"{self.root}/_staging/{name}"
        self.filesystem.create_dir(path)
        return Folder(self.filesystem, path)

    def clear_staging(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_dir(f"{self.root}/_staging/{name}")

    def sync(self, paths: Iterable[str]) -> None:
        """Put these files and folders on the disk itself. Nothing else does, and a power cut would show it."""
        for path in paths if self.is_local else ():
            if os.name == "nt" and Path(path).is_dir():
                continue
            descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
