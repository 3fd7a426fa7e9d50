"""Calls that may take long. Each has a thread of its own, and is cancelled when its caller hangs up."""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from comporta.api.cancellation import on_a_thread
from comporta.api.runs import Progress, Watch
from comporta.api.wire import EVENTS, Event
from comporta.catalog.notifier import Notifier
from comporta.server.audit import audited
from comporta.server.failures import problem_of
from comporta.server.replies import RowsReply
from comporta.server.turns import LONG_CALLS, Line, brief_step

T = TypeVar("T")
_BEAT_SECONDS = 0.5


async def long_call(request: Request, work: Callable[[Watch], Any], line: Line = LONG_CALLS) -> Response:
    """Answers with the result as JSON or, if the caller accepts them, in events."""
    latest: dict[str | None, Progress] = {}
    watch = Watch(lambda progress: latest.update({progress.node: progress}))

    ticket = await line.turn(request)

    def audited_work() -> Any:
        with ticket, audited(request):
            return work(watch)

    try:
        outcome = asyncio.wrap_future(on_a_thread(partial(contextvars.copy_context().run, audited_work)))
    except RuntimeError:
        # The thread could not start.
        ticket.leave()
        raise
    request.state.audits_itself = True
    # The caller may be gone when it fails.
    outcome.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def pending() -> bool:
        return not (await asyncio.wait([outcome], timeout=_BEAT_SECONDS))[0]

    async def events() -> AsyncIterator[bytes]:
        try:
            while await pending():
                for event in [Event(progress=latest.pop(node)) for node in list(latest)] or [Event()]:
                    yield event.model_dump_json(exclude_none=True).encode() + b"\n"
            error = outcome.exception()
            if not error and isinstance(rows := outcome.result(), RowsReply):
                before, _result, after = to_json(Event(result=0)).partition(b"0")
                for chunk in chain([before], rows.chunks(), [after + b"\n"]):
                    yield chunk
            else:
                yield to_json(Event(problem=problem_of(error)) if error else Event(result=outcome.result())) + b"\n"
        finally:
            watch.cancellation.cancel()

    if EVENTS in request.headers.get("accept", ""):
        return StreamingResponse(events(), media_type=EVENTS, headers={"X-Accel-Buffering": "no"})
    try:
        while await pending():
            if await request.is_disconnected():
                watch.cancellation.cancel()
        if isinstance(result := outcome.result(), RowsReply):
            return result.response()
        return Response(to_json(result), media_type="application/json")
    finally:
        watch.cancellation.cancel()


@contextmanager
def listening(notifier: Notifier, topic: str) -> Iterator[Callable[[float], Awaitable[None]]]:
    """As `Notifier.listening`, for a route that waits without holding a thread."""
    woken, loop = asyncio.Event(), asyncio.get_running_loop()

    async def wait(seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(woken.wait(), seconds)
        woken.clear()

    with notifier.waking(topic, lambda: loop.is_closed() or loop.call_soon_threadsafe(woken.set)):
        yield wait


async def long_poll(
    notifier: Notifier, topic: str, seconds: float, look: Callable[[], T], ended: Callable[[T], bool]
) -> T:
    """Calls `look` until what it gives has `ended` or the time is up, and returns the last that it gave."""
    until = time.monotonic() + seconds
    with listening(notifier, topic) as change:
        while not ended(found := await brief_step(look)) and (left := until - time.monotonic()) > 0:
            # The notifier does not hear of what another server ends.
            await change(min(left, _BEAT_SECONDS))
    return found
