"""Prints run records."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest
from typing import TYPE_CHECKING

from comporta.cli.shell.terminal import Terminal, cell, clock, numeric
from comporta.model.i18n import _, later, number

if TYPE_CHECKING:
    from comporta.api.records import Caveat, RunRecord, Sample

STATUSES = {
    "queued": (later("queued"), "cyan"),
    "running": (later("running"), "cyan"),
    "succeeded": (later("succeeded"), "green"),
    "warning": (later("ended with warnings"), "yellow"),
    "failed": (later("failed"), "red"),
    "cancelled": (later("cancelled"), "red"),
}
_CAVEATS = {"undone": later("undone"), "forced": later("forced"), "accepted": later("doubt accepted")}
_SAMPLES = {
    "doubted": later("Some rows of the doubt {code}, in {table}"),
    "inserted": later("Some rows that would enter {table}"),
    "updated": later("Some rows that would change in {table}"),
    "deleted": later("Some rows that would leave {table}"),
    "missing": later("Some rows that {table} was missing"),
    "different": later("Some rows that differed ({table} → source)"),
    "extra": later("Some rows of {table} that the source lacks"),
}


def seconds(milliseconds: int | None) -> str:
    return "" if milliseconds is None else f"{milliseconds / 1000:.1f} s"


def _scope(record: RunRecord) -> str:
    flags = [record.action] if record.action in ("verify", "repair") else []
    return ", ".join([*flags, record.context, *(["--dry-run"] if record.dry_run else [])])


def differs(record: RunRecord) -> bool:
    """Whether the run is a verify that found differences."""
    found = record.missing or record.extra or record.different or record.missing_columns
    return record.action == "verify" and record.success and bool(found)


def status_of(record: RunRecord) -> tuple[str, str]:
    """The run's status in words, and the style to print it in."""
    status, style = STATUSES[record.status]
    if differs(record):
        return _("found differences"), "yellow"
    if record.status == "failed" and any(each.doubt and not each.accepted for each in record.warnings):
        return _("stopped by a doubt"), style
    return _(status), style


def with_caveats(status: str, caveats: list[Caveat]) -> str:
    return f"{status} ({', '.join(_(_CAVEATS[each]) for each in caveats)})" if caveats else status


def show_record(out: Terminal, record: RunRecord, names: Mapping[int, str] | None = None) -> None:
    status, style = status_of(record)
    status = with_caveats(status, record.caveats)
    title = _("Run {job} of flow:{flow}", job=record.job_id, flow=record.flow_id)
    out.line(", ".join(filter(None, [f"{title} ({_scope(record)}): {status}", seconds(record.duration)])), style)
    if record.message:
        out.line(record.message)
    show_figures(out, record, names)
    show_warnings(out, record)


def show_warnings(out: Terminal, record: RunRecord) -> None:
    """Prints the warnings that the run's message does not already say."""
    if warnings := [each for each in record.warnings if each.message not in record.message]:
        out.line()
        out.warnings(warnings)


def show_figures(out: Terminal, record: RunRecord, names: Mapping[int, str] | None = None) -> None:
    """Prints a run's counts and sample rows. `names` gives the tables that the record does not list."""
    if record.tables:
        out.line()
        headings = [_("table"), _("inserted"), _("updated"), _("deleted"), _("unchanged"), _("rows after")]
        cells = [
            [table.nome, *map(number, (table.inserted, table.updated, table.deleted, table.unchanged, table.rows))]
            for table in record.tables
        ]
        out.table(headings, cells, right=range(1, 6))
    if record.months:
        out.line()
        months = [
            [each.month, each.column, *map(number, (each.missing, each.extra, each.different))]
            for each in record.months
        ]
        out.table([_("month"), _("of"), _("missing"), _("extra"), _("different")], months, right=range(2, 5))
    names = {table.id: table.nome for table in record.tables} | dict(names or {})
    for sample in record.samples:
        out.line()
        _show_sample(out, sample, names.get(sample.table_id, f"table:{sample.table_id}"))


def _show_sample(out: Terminal, sample: Sample, table: str) -> None:
    out.line(_(_SAMPLES[sample.change], table=table, code=sample.doubt), "cyan")
    cells: list[list[object]] = []
    for row, old in zip_longest(sample.rows, sample.before):
        changed = {name for name in sample.columns if old and old[name] != row[name]}
        cells.append(
            [f"{cell(old[name])} → {cell(row[name])}" if name in changed else row[name] for name in sample.columns]
        )
    out.table(sample.columns, cells, numeric(sample.types))


def show_records(out: Terminal, records: list[RunRecord], zone: str) -> None:
    headings = [_("run"), _("started"), _("context"), _("status"), _("time"), _("rows in"), _("message")]
    cells = []
    for each in records:
        about = [
            each.job_id,
            clock(each.started_when, zone),
            _scope(each),
            with_caveats(status_of(each)[0], each.caveats),
        ]
        rows_in = "" if each.withheld else number(each.rows_in)
        cells.append([*about, seconds(each.duration), rows_in, each.message.partition("\n")[0]])
    out.table(headings, cells, right=[0, 4, 5])
    out.zone(zone)
