"""Keeps a run in touch with other processes: its progress goes to the catalog, and a `flow cancel` comes from it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from comporta.api.runs import Progress, Watch
from comporta.catalog.database import CatalogError
from comporta.catalog.runs import Runs

_SECONDS = 0.4


@contextmanager
def accompanied(runs: Runs, run: int, holder: str, watch: Watch) -> Iterator[Watch]:
    latest: dict[str | None, Progress] = {}
    over = threading.Event()

    def note(progress: Progress) -> None:
        latest[progress.node] = progress
        latest[None] = Progress(step=progress.step)
        watch.progress(progress)

    def keep_in_touch() -> None:
        shown: list[Progress] = []
        while not over.wait(_SECONDS):
            # The run itself will meet a catalog that stays down.
            with suppress(CatalogError):
                if runs.must_stop(run):
                    watch.cancellation.cancel()
                if (now := sorted(latest.copy().values(), key=lambda each: each.node is None)) != shown:
                    runs.show(run, holder, shown := now)

    companion = threading.Thread(target=keep_in_touch, daemon=True)
    companion.start()
    try:
        yield Watch(note, watch.cancellation)
    finally:
        over.set()
        companion.join()
