"""Uploaded files, whose bytes are streamed in and out on threads that no other request needs."""

import asyncio
from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from anyio import from_thread
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from comporta.api.uploads import BYTES, UploadedFile
from comporta.model.errors import CancelledError, UsageError
from comporta.model.i18n import _
from comporta.server.protection import in_time
from comporta.server.replies import BINARY, ChunkedReply, UntilSent
from comporta.server.routes.operations import Admitted, route
from comporta.server.turns import FILE_TRANSFERS, on_own_thread
from comporta.tenant.files.operations import opened

router = APIRouter()


@route(router, "put_file", openapi_extra={"requestBody": {"required": True, "content": BINARY}})
async def put_file(tenant: Admitted, name: str, request: Request, replace: bool = False) -> UploadedFile:
    headers, stream = request.headers, request.stream()
    is_form = headers.get("content-type", "").lower().startswith("multipart/form-data")
    if is_form or headers.get("content-encoding", "identity") != "identity":
        raise UsageError(
            _("the body must be the file itself, with no form or encoding around it."), _("With curl, use -T FILE.")
        )
    size = int(headers["content-length"]) if "content-length" in headers else None

    def chunks() -> Iterator[bytes]:
        try:
            while chunk := from_thread.run(lambda: in_time(anext(stream, b""))):
                yield chunk
        except ClientDisconnect:
            raise CancelledError from None

    # Without its body, from which a look for a caller who has hung up would drop a part.
    with await FILE_TRANSFERS.turn(Request(request.scope, asyncio.Queue().get)):
        file = await on_own_thread(lambda: tenant.files.put(name, chunks(), size, replace))
    request.state.subjects = [f"sha256:{file.sha256}"]
    return file


@route(router, "get_file", response_model=None, response_class=StreamingResponse, responses={200: {"content": BINARY}})
async def get_file(tenant: Admitted, name: str, request: Request, held: UntilSent) -> StreamingResponse:
    request.state.acts = True
    held.enter_context(await FILE_TRANSFERS.turn(request))
    version, chunks = await on_own_thread(lambda: held.enter_context(opened(tenant.state, name)))
    first = await on_own_thread(lambda: next(chunks))
    request.state.subjects = [f"sha256:{version.sha256}"]
    headers = {
        "Content-Length": str(version.size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(version.name, safe='')}",
    }
    return ChunkedReply(chain([first], chunks), BYTES, FILE_TRANSFERS.places.is_wanted, headers)
