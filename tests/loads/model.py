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
    note: int | None = None
    """A column that the source gains on the way."""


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
        return f"SELECT * FROM t WHERE branch = {self.id} AND ({bound}) ORDER BY ctid"


class Stored(NamedTuple):
    row: Row
    flow: int
    run: int


def inside(day, window):
    return day is not None and window[0] <= day <= window[1]


@dataclass
class Table:
    unique: bool
    flows: dict[int, Flow]
    rows: list[Stored] = field(default_factory=list)
    runs: list[tuple[int, Counter, Counter]] = field(default_factory=list)
    """Those that can be undone: the flow, the rows that it removed and those that it added."""

    def owns(self, flow, writer):
        return writer == flow.id or len(self.flows) == 1

    def share(self, flow):
        return [row for row, writer, _run in self.rows if self.owns(flow, writer)]

    def cursor(self, flow):
        rows = [row for row, writer, _run in self.rows if writer == flow.id] or self.share(flow)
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

    def become(self, flow, rows):
        removed, added = Counter(self.rows) - Counter(rows), Counter(rows) - Counter(self.rows)
        if removed or added:
            self.runs.append((flow.id, removed, added))
        self.rows = rows

    def write(self, flow, run, leaving, new):
        left = list((Counter(self.rows) - Counter(leaving)).elements())
        keys = {row.k for row in new} if self.unique else set()
        staying = [stored for stored in left if stored.row.k not in keys]
        updated = len(left) - len(staying)
        self.become(flow, staying + [Stored(row, flow.id, run) for row in new])
        return {"inserted": len(new) - updated, "updated": updated, "deleted": len(leaving)}

    def load(self, flow, run, source, total, window):
        """Gives the run's counts."""
        mode = "replace_all" if total else flow.mode
        arrived = kept = self.extract(flow, source, total, window)
        if flow.load_type == "Temporal" and mode != "upsert":
            kept = [row for row in arrived if inside(row.born, window)]
        new = self.winners(flow, kept)
        if mode in ("upsert", "append"):
            new = list((Counter(new) - Counter(self.share(flow))).elements())
        leaving = [
            stored
            for stored in self.rows
            if self.owns(flow, stored.flow)
            and (mode == "replace_all" or (mode == "replace_window" and inside(stored.row.born, window)))
        ]
        return {"rowsIn": len(arrived), "discarded": len(arrived) - len(kept)} | self.write(flow, run, leaving, new)

    def sweep(self, flow, source):
        keys = {row.k for row in source if row.branch == flow.id}
        share = [stored for stored in self.rows if self.owns(flow, stored.flow)]
        gone = [stored for stored in share if stored.row.k not in keys]
        refused = not keys or (share and gone == share)
        return self.write(flow, 0, [] if refused else gone, [])

    def repair(self, flow, run, source, survivors):
        """Of several equal rows, any may be the one to go; `survivors` says which stayed."""
        rows = self.extract(flow, source, True, OPEN)
        wanted = Counter(self.winners(flow, [row for row in rows if flow.load_type != "Temporal" or row.born]))
        held = Counter(self.share(flow))
        new, old = list((wanted - held).elements()), held - wanted
        different = len({row.k for row in new} & {row.k for row in old}) if self.unique else 0
        vanished = (Counter(self.rows) - Counter(survivors)).elements()
        leaving = [stored for stored in vanished if self.owns(flow, stored.flow)]
        assert Counter(stored.row for stored in leaving) == old
        self.write(flow, run, leaving, new)
        return {"missing": len(new) - different, "extra": old.total() - different, "different": different}

    def undo(self, flow):
        """Gives whether it is allowed."""
        last = next((run for run in reversed(self.runs) if run[0] == flow.id), None)
        if last is None or last[2] - Counter(self.rows):
            return False
        rows = list((Counter(self.rows) - last[2] + last[1]).elements())
        if self.unique and len({stored.row.k for stored in rows}) < len(rows):
            return False
        self.runs = [run for run in self.runs if run is not last]
        self.rows = rows
        return True
