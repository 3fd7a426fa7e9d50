"""Moved to `RunHistory`."""

from collections.abc import Iterator
from datetime import datetime

from comporta.api.records import Action, RunRecord
from comporta.catalog.catalog import Catalog


def ended_runs(catalog: Catalog, flow: int, after: int, action: Action | None = None) -> Iterator[RunRecord]:
    return catalog.history.ended_runs(flow, after, action)


def open_runs(catalog: Catalog) -> tuple[dict[int, tuple[int, str]], int]:
    return catalog.history.open_runs()


def named_runs(catalog: Catalog, prefix: str, after: int, since: datetime) -> tuple[list[RunRecord], int]:
    return catalog.history.named_runs(prefix, after, since)
