"""Staged files as they arrive from an agent. Each lease has a folder of its own, inside its holder's."""

import os
import sys
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from comporta.api.files import Folder
from comporta.catalog.agents.job_leases import LeaseGoneError
from comporta.model.disk import writing_to
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.tenant.state import TenantState


def uploads_of(tenant: TenantState, holder: str, lease: str) -> Folder:
    return Folder(tenant.storage.filesystem, f"{tenant.storage.root}/_staging/{holder}/{lease[:12]}")


def drop_uploads(tenant: TenantState, holder: str, lease: str) -> None:
    folder = uploads_of(tenant, holder, lease)
    # What is still being written to may stay, and goes with the holder's folder.
    with suppress(OSError):
        folder.filesystem.delete_dir(folder.path)


class Upload:
    """Its name is told only once it is whole, so no result can name a part of one."""

    def __init__(self, folder: Folder, size: int, crc32: int, full: bool) -> None:
        self._folder, self._wanted, self._size, self._crc32 = folder, (size, crc32), 0, 0
        self._name = uuid.uuid4().hex + ("-full.parquet" if full else ".parquet")
        self._path = f"{folder.path}/{self._name}"
        try:
            if folder.filesystem.type_name == "local":
                folder.filesystem.create_dir(folder.path, recursive=False)
            self._output = folder.filesystem.open_output_stream(self._path, compression=None)
        except FileNotFoundError:
            raise LeaseGoneError from None

    def write(self, chunks: list[bytes]) -> None:
        for chunk in chunks:
            self._size += len(chunk)
            if self._size > self._wanted[0]:
                raise self._damaged()
            self._crc32 = zlib.crc32(chunk, self._crc32)
            with writing_to(self._folder.path):
                self._output.write(chunk)

    def finish(self) -> str:
        with writing_to(self._folder.path):
            self._output.close()
        if (self._size, self._crc32) != self._wanted:
            raise self._damaged()
        if sys.platform == "linux" and self._folder.filesystem.type_name == "local":
            # Has the system write it out now, which the commit would otherwise wait for.
            with suppress(FileNotFoundError), Path(self._path).open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return self._name

    def drop(self) -> None:
        with suppress(OSError):
            self._output.close()
        with suppress(OSError):
            self._folder.filesystem.delete_file(self._path)

    def _damaged(self) -> DataError:
        return DataError(
            _("a staged file of {size} bytes reached the server cut or damaged.", size=number(self._wanted[0])),
            _("Check the network, and any proxy, between the agent and the server."),
        )
