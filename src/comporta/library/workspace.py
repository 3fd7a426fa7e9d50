"""The public Python interface."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from comporta.api.records import RunRecord
from comporta.api.tenant import RunRequest, Watch
from comporta.library.opening import open_tenant, server_of
from comporta.model.errors import ComportaError
from comporta.workspace.copies import Checkout
from comporta.workspace.folder import WorkspaceFolder
from comporta.workspace.freshness import require_pushed
from comporta.workspace.names import resolve

if TYPE_CHECKING:
    import pyarrow as pa


class RunFailedError(ComportaError):
    """A run started and did not succeed."""

    def __init__(self, record: RunRecord) -> None:
        super().__init__(record.message)
        self.record = record


class Workspace:
    """Get one from `open_workspace`."""

    def __init__(self, folder: WorkspaceFolder, server: str | None = None) -> None:
        self._tenant = open_tenant(folder, server_of(folder, server))
        self._checkout = Checkout(folder.facing(self._tenant.identity), self._tenant)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._tenant.close()

    def run(
        self,
        flow: str | int,
        *,
        context: str | None = None,
        variables: Mapping[str, str] | None = None,
        dry_run: bool = False,
        force: bool = False,
        push: bool = False,
    ) -> RunRecord:
        """As `comporta flow run`. A run that fails raises RunFailedError, which holds its record."""
        ref = resolve(self._checkout, str(flow), "flow")
        require_pushed(self._checkout, [ref], push)
        request = RunRequest(
            flow_id=ref.id, context=context, variables=dict(variables or {}), dry_run=dry_run, force=force
        )
        record = self._tenant.run(request, Watch())
        if not record.success:
            raise RunFailedError(record)
        return record

    def read(self, table: str | int, *, as_of: int | None = None) -> pa.RecordBatchReader:
        """The table's rows, streamed, without Comporta's own columns. `as_of` is a run's id."""
        return self._tenant.read_table(resolve(self._checkout, str(table), "table").id, as_of)


def open_workspace(path: str | PathLike[str] = ".", *, server: str | None = None) -> Workspace:
    """The workspace in this folder or above it. `server` is as `--server`."""
    return Workspace(WorkspaceFolder.find(Path(path)), server)
