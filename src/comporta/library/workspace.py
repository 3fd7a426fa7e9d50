"""The public Python interface."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import open_checkout
from comporta.model.errors import ComportaError
from comporta.workspace.freshness import require_pushed

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["RunFailedError", "Workspace", "open_workspace"]


class RunFailedError(ComportaError):
    """A run started and did not succeed. `record` is its RunRecord."""

    def __init__(self, record: RunRecord) -> None:
        super().__init__(record.message)
        self.record = record


class Workspace:
    """A workspace with its tenant. Get one from `open_workspace`, and close it, or use it in a `with`."""

    def __init__(self, path: str | PathLike[str] = ".", *, server: str | None = None) -> None:
        self._held = ExitStack()
        self._checkout = self._held.enter_context(open_checkout(Path(path), server))

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the catalog, or of the server."""
        self._held.close()

    def run(
        self,
        flow: str | int,
        *,
        context: str | None = None,
        variables: Mapping[str, str] | None = None,
        dry_run: bool = False,
        force: bool = False,
        accept: Iterable[str] = (),
        push: bool = False,
    ) -> RunRecord:
        """Run a flow, named by its id or a reference, and wait for it. The options are those of `comporta flow run`.

        A run that fails raises RunFailedError. One that cannot start raises another ComportaError.
        """
        ref = self._checkout.resolve(str(flow), "flow")
        require_pushed(self._checkout, [ref], push)
        request = RunRequest(
            flow_id=ref.id,
            context=context,
            variables=dict(variables or {}),
            dry_run=dry_run,
            force=force,
            accept=[accept] if isinstance(accept, str) else list(accept),
        )
        record = self._checkout.tenant.run(request, Watch())
        if not record.success:
            raise RunFailedError(record)
        return record

    def read(self, table: str | int, *, as_of: int | None = None) -> pa.RecordBatchReader:
        """Stream a table's rows, without Comporta's own columns. With a run's id in `as_of`, as that run left them."""
        return self._checkout.tenant.read_table(self._checkout.resolve(str(table), "table").id, as_of)


def open_workspace(path: str | PathLike[str] = ".", *, server: str | None = None) -> Workspace:
    """Open the workspace that is in this folder or above it. `server` is as `--server`."""
    return Workspace(path, server=server)
