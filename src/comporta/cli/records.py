"""Run records on a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from comporta.cli.terminal import Terminal
from comporta.model.i18n import _, later, number

if TYPE_CHECKING:
    from comporta.api.records import NodeFigures, RunRecord

_STATUSES = {
    "queued": (later("queued"), "cyan"),
    "running": (later("running"), "cyan"),
    "succeeded": (later("succeeded"), "green"),
    "warning": (later("ended with warnings"), "yellow"),
    "failed": (later("failed"), "red"),
    "cancelled": (later("cancelled"), "red"),
}


def seconds(milliseconds: int | None) -> str:
    return "" if milliseconds is None else f"{milliseconds / 1000:.1f} s"


def show_record(out: Terminal, record: RunRecord) -> None:
    status, style = _STATUSES[record.status]
    title = _("Run {job} of flow:{flow}", job=record.job_id, flow=record.flow_id)
    out.line(", ".join(filter(None, [f"{title} ({record.context}): {_(status)}", seconds(record.duration)])), style)
    if record.message:
        out.line(record.message)
    if record.tables:
        out.line()
        headings = [_("table"), _("inserted"), _("updated"), _("deleted"), _("unchanged"), _("rows after")]
        cells = [
            [table.nome, *map(number, (table.inserted, table.updated, table.deleted, table.unchanged, table.rows))]
            for table in record.tables
        ]
        out.table(headings, cells, right=range(1, 6))
    if record.warnings:
        out.line()
        out.warnings(record.warnings)


def show_records(out: Terminal, records: list[RunRecord]) -> None:
    headings = [_("run"), _("started"), _("context"), _("status"), _("time"), _("rows in"), _("message")]
    cells = [
        [
            record.job_id,
            f"{record.started_when.astimezone():%Y-%m-%d %H:%M:%S}",
            record.context,
            _(_STATUSES[record.status][0]),
            seconds(record.duration),
            number(record.rows_in),
            record.message.partition("\n")[0],
        ]
        for record in records
    ]
    out.table(headings, cells, right=[0, 4, 5])


def show_nodes(out: Terminal, nodes: list[NodeFigures]) -> None:
    cells = [[node.id, node.kind, number(node.rows), seconds(node.duration)] for node in nodes]
    out.table([_("node"), _("kind"), _("rows"), _("time")], cells, right=[2, 3])
