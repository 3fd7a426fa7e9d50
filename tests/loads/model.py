"""What a table should hold, worked out row by row in plain Python. It shares no code with Comporta."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

FAR_FUTURE = datetime(2162, 1, 1)
OPEN = (date(1910, 1, 1), date(2100, 1, 1))


class Row(NamedTuple):
    k: int | None
    branch: int
    born: date | None
    paid: date | None
    v: int
    ts: datetime | None


class Flow(NamedTuple):
    id: int
    load_type: str
    mode: str
    lookback: int

    @property
    def sql(self):
        bounds = {
            "replace_all": "true",
            "replace_window": "born IS NULL OR born BETWEEN '{StartDate}' AND '{EndDate}'",
            "upsert": "born BETWEEN '{StartDate}' AND '{EndDate}' OR paid BETWEEN '{StartDate}' AND '{EndDate}'",
        }
        bound = "ts > '{LastDataPoint}'" if self.load_type == "Incremental" else bounds[self.mode]
        return f"SELECT {', '.join(Row._fields)} FROM t WHERE branch = {self.id} AND ({bound}) ORDER BY id"


def inside(day, window):
    return day is not None and window[0] <= day <= window[1]


@dataclass
class Table:
    unique: bool
    flows: dict[int, Flow]
    rows: list[tuple[Row, int]] = field(default_factory=list)
    """Each with the flow that wrote it."""

    def owns(self, flow, writer):
        return writer == flow.id or len(self.flows) == 1

    def share(self, flow):
        return [row for row, writer in self.rows if self.owns(flow, writer)]

    def cursor(self, flow):
        rows = [row for row, writer in self.rows if writer == flow.id] or self.share(flow)
        times = [row.ts for row in rows if row.ts not in (None, FAR_FUTURE)]
        return max(times) - timedelta(minutes=flow.lookback) if times else None

    def extract(self, flow, source, total, window):
        rows = [row for row in source if row.branch == flow.id]
        if flow.load_type == "Incremental" and not total and (cursor := self.cursor(flow)):
            return [row for row in rows if row.ts and row.ts > cursor]
        if flow.load_type == "Temporal" and flow.mode == "upsert":
            return [row for row in rows if inside(row.born, window) or inside(row.paid, window)]
        if flow.load_type == "Temporal":
            return [row for row in rows if row.born is None or inside(row.born, window)]
        return rows

    def winners(self, flow, rows):
        if not self.unique:
            return rows
        if flow.load_type == "Incremental":
            rows = sorted(rows, key=lambda row: row.ts or datetime.min)
        return list({row.k: row for row in rows}.values())

    def load(self, flow, source, total, window):
        """Gives the run's counts."""
        mode = "replace_all" if total else flow.mode
        arrived = kept = self.extract(flow, source, total, window)
        if flow.load_type == "Temporal" and mode != "upsert":
            kept = [row for row in arrived if inside(row.born, window)]
        new = self.winners(flow, kept)
        if mode in ("upsert", "append"):
            new = list((Counter(new) - Counter(self.share(flow))).elements())

        def replaced(row, writer):
            reached = mode == "replace_all" or (mode == "replace_window" and inside(row.born, window))
            return reached and self.owns(flow, writer)

        left = [stored for stored in self.rows if not replaced(*stored)]
        keys = {row.k for row in new} if self.unique else set()
        staying = [(row, writer) for row, writer in left if row.k not in keys]
        deleted, updated = len(self.rows) - len(left), len(left) - len(staying)
        self.rows = staying + [(row, flow.id) for row in new]
        counts = {"rowsIn": len(arrived), "discarded": len(arrived) - len(kept)}
        return counts | {"inserted": len(new) - updated, "updated": updated, "deleted": deleted}
