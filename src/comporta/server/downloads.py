"""A table as a file to download. It is written whole first, so that a failure is an error and never half a file."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import Request
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from comporta.api.runs import Watch
from comporta.model.resources import Table
from comporta.server.long_calls import long_call
from comporta.server.turns import TABLE_READS, brief_step
from comporta.tenant.embedded import EmbeddedTenant

FileType = Literal["csv", "csv-br", "parquet", "xlsx"]
BYTES = "application/octet-stream"


class _Download(FileResponse):
    cleanup: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A background task would not run after a caller who hangs up.
        with self.cleanup:
            await super().__call__(scope, receive, send)


def _file_name(nome: str, type: FileType) -> str:
    """A name for the file, with no character that is special in a header, a path or a shell."""
    stem = re.sub(r"[^\w-]+", "_", nome)[:60].strip("_-") or "table"
    return f"{stem}.{type.removesuffix('-br')}"


async def download(
    request: Request, tenant: EmbeddedTenant, id: int, type: FileType, as_of: int | None
) -> FileResponse:
    table = await brief_step(lambda: tenant.state.resources().get(Table, id))
    headers = {"Cache-Control": "no-store"}
    with ExitStack() as cleanup:
        path = Path(cleanup.enter_context(TemporaryDirectory(prefix="comporta-", ignore_cleanup_errors=True))) / "rows"

        def write(watch: Watch) -> None:
            from comporta.library.export import export_table

            done = export_table(tenant, id, path, type, as_of, False, watch)
            headers.update({"X-Comporta-Rows": str(done.rows), "X-Comporta-Guarded": str(done.guarded)})

        # Without its Accept header, since a file cannot come as events.
        await long_call(Request({**request.scope, "headers": []}, request.receive), write, TABLE_READS)
        response = _Download(path, headers=headers, media_type=BYTES, filename=_file_name(table.nome, type))
        response.cleanup = cleanup.pop_all()
        return response
