"""Seeded random histories of a real source, under flows with default settings."""

import json
import os
import random
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest

from tests.defaults.support import SINCE, SWEEP, schedule
from tests.support.project import ZONE, invoke, warned

UPSERT, SWEPT, APPEND, WINDOW, TOTAL = FLOWS = range(1, 6)
DAYS = 2


class History:
    def __init__(self, project, erp, clock, seed, held):
        self.project, self.erp, self.clock, self.random = project, erp, clock, random.Random(seed)
        self.slow = [held.enter_context(erp.connect()) for _ in range(2)]
        self.open = set()
        self.columns = ["id", "v", "born", "ts"]
        self.unseen = {flow: set() for flow in FLOWS}
        """The rows that were edited with their cursor left alone."""
        self.last_day = None
        self.tally = Counter()
        clock.set("2020-01-27 12:00")
        erp(f"""ALTER DATABASE {erp.name} SET timezone = '{ZONE}';
            CREATE TABLE t (id serial PRIMARY KEY, v int, born date, ts timestamptz);
            CREATE TABLE log (id serial, v int)""")
        window = "SELECT * FROM t WHERE born BETWEEN '{StartDate}' AND '{EndDate}'"
        for flow, *body in (
            (UPSERT, SINCE, "Incremental", "TS"),
            (SWEPT, SINCE, "Incremental", "TS"),
            (APPEND, "SELECT * FROM log WHERE id > {LastDataPoint}", "Incremental", "ID"),
            (WINDOW, window, "Temporal", "BORN"),
            (TOTAL, "SELECT * FROM t", "Total", None),
        ):
            project.table(*["ID"] * (flow in (UPSERT, SWEPT)), id=flow)
            project.flow(*body, id=flow, table=flow, key_sweep=SWEEP if flow == SWEPT else None)
        schedule(project, "KeySweep", flow=SWEPT)
        for _ in range(4):
            self.insert()
        self.run(WINDOW, "Total")

    def write(self, sql):
        """At once, or in a transaction that stays open. Its stamp is the time at which that began."""
        connection = self.random.choice([None, None, *self.slow])
        if connection and connection not in self.open:
            self.begin(connection)
        stamp = f"now() + interval '{self.clock.offset.total_seconds()} s'"
        (connection.execute if connection else self.erp)(sql.format(stamp=stamp, v=self.random.randrange(1000)))

    def begin(self, connection=None):
        if (connection := connection or self.random.choice(self.slow)) not in self.open:
            connection.execute("BEGIN")
            self.open.add(connection)

    def end(self, connection=None):
        if (connection := connection or self.random.choice(self.slow)) in self.open:
            connection.execute(self.random.choice(["COMMIT"] * 4 + ["ROLLBACK"]))
            self.open.remove(connection)

    def some_row(self):
        return f"(SELECT id FROM t ORDER BY md5(id || '{self.random.random()}') LIMIT 1 FOR UPDATE SKIP LOCKED)"

    def insert(self):
        stamp = self.random.choice(["{stamp}"] * 5 + ["NULL"])
        self.write(f"""INSERT INTO t (v, born, ts) VALUES ({{v}}, '{self.clock.today}', {stamp});
            INSERT INTO log (v) VALUES ({{v}})""")

    def update(self):
        self.write(f"UPDATE t SET v = {{v}}, ts = {{stamp}} WHERE id = {self.some_row()}")

    def edit_unseen(self):
        for (id,) in self.erp(f"UPDATE t SET v = -v - 1 WHERE id = {self.some_row()} RETURNING id"):
            for unseen in self.unseen.values():
                unseen.add(id)

    def delete(self):
        self.write(f"DELETE FROM t WHERE id = {self.some_row()}")

    def end_all(self):
        for connection in self.slow:
            self.end(connection)

    def add_column(self):
        self.end_all()
        self.columns.append(name := f"c{len(self.columns)}")
        self.erp(f"ALTER TABLE t ADD {name} int DEFAULT 7; ALTER TABLE log ADD {name} int DEFAULT 7")

    def days_pass(self):
        self.end_all()
        for _ in range(self.random.choice([1, 1, 5])):
            self.clock.offset += timedelta(days=1)
            self.insert()
            self.end_all()

    def source_is_down(self):
        flow = self.random.choice(FLOWS)
        before = self.stored(flow)
        self.erp._as_admin(f"ALTER DATABASE {self.erp.name} ALLOW_CONNECTIONS false")
        self.project.run(self.context(flow), flow=flow, code=9)
        self.erp._as_admin(f"ALTER DATABASE {self.erp.name} ALLOW_CONNECTIONS true")
        assert self.stored(flow) == before

    def context(self, flow):
        return f"Temporal:Days:{DAYS}" if flow == WINDOW else None

    def names(self, flow):
        return [name for name in self.columns if flow != APPEND or name not in ("born", "ts")]

    def stored(self, flow):
        rows = self.project.arrow(flow).to_pylist() if self.project.location(flow).exists() else []
        return Counter(tuple(row.get(name.upper()) for name in self.names(flow)) for row in rows)

    def source(self, flow):
        return Counter(self.erp(f"SELECT {', '.join(self.names(flow))} FROM {'log' if flow == APPEND else 't'}"))

    def run(self, flow, context):
        """None if it stopped on the one doubt that these histories may raise."""
        before = self.stored(flow)
        flags = ["--context", context] * bool(context)
        code, output, errors = invoke("flow", "run", flow, *flags, "--format", "json", "--workspace", self.project.root)
        record = json.loads(output)["data"]
        self.tally[context if context in ("Reconcile", "KeySweep") else "load", code] += 1
        if code:
            assert ("past-removed" in warned(record), context, self.stored(flow)) == (
                True,
                self.context(WINDOW),
                before,
            ), errors
            return None
        if flow == WINDOW:
            self.since, self.last_day = self.last_day, self.clock.today
        return record

    def load(self, flow=None):
        flow = flow or self.random.choice(FLOWS)
        if not (record := self.run(flow, self.context(flow))):
            self.reconcile(flow)
            return
        stored, source = self.stored(flow), self.source(flow)
        if flow in (UPSERT, SWEPT):
            assert {row[0] for row in source - stored} <= self.unseen[flow]
            assert len({row[0] for row in stored}) == stored.total()
        elif flow == WINDOW:
            first = self.clock.today - timedelta(days=DAYS)
            # Earlier days that the source has emptied keep their rows, and the run says so.
            first = first if "extra-rows" in warned(record) else min(self.since, first)
            assert [row for row in (stored - source) + (source - stored) if row[2] >= first] == []
            assert {row[0] for row in source} <= {row[0] for row in stored}
        else:
            assert stored == source

    def sweep(self):
        if self.project.location(SWEPT).exists() and "sweep-refused" not in warned(self.run(SWEPT, "KeySweep")):
            assert {row[0] for row in self.stored(SWEPT)} <= {row[0] for row in self.source(SWEPT)}

    def reconcile(self, flow=None):
        flow = flow or self.random.choice(FLOWS)
        record = self.run(flow, "Reconcile")
        stored, source = self.stored(flow), self.source(flow)
        assert (source - stored, (stored - source).total()) == (Counter(), record["extra"])
        assert bool(record["extra"]) == ("extra-rows" in warned(record))
        if flow in (APPEND, TOTAL) or (flow == SWEPT and "sweep-refused" not in warned(record)):
            assert stored == source
        self.unseen[flow].clear()


STEPS = {
    History.insert: 8,
    History.update: 5,
    History.edit_unseen: 1,
    History.delete: 2,
    History.begin: 2,
    History.end: 3,
    History.add_column: 0.5,
    History.days_pass: 1,
    History.source_is_down: 0.3,
    History.load: 14,
    History.sweep: 1,
    History.reconcile: 1.5,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 2))))
def test_a_run_that_exits_0_leaves_a_right_table(project, erp, clock, seed, monkeypatch):
    # No power is cut here.
    monkeypatch.setattr("os.fsync", lambda _descriptor: None)
    with ExitStack() as held:
        history = History(project, erp, clock, seed, held)
        for step in history.random.choices(list(STEPS), list(STEPS.values()), k=200):
            step(history)
        history.end_all()
        for flow in FLOWS:
            history.load(flow)
            history.reconcile(flow)
    assert history.tally["load", 0] > 40
