"""Undo and earlier versions come from each commit's changed rows, once replaced files are gone."""

import os
import random
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from comporta.api.cancellation import Cancellation
from comporta.api.records import Counts
from comporta.catalog.site import Site
from comporta.catalog.tables import Vacuums
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.errors import NotFoundError
from comporta.warehouse import commit as committing
from comporta.warehouse import purge as purging
from comporta.warehouse.changes import Plan, Planner, change_set
from comporta.warehouse.history import commits
from comporta.warehouse.journal import as_whole_files, change_between, rows_at
from comporta.warehouse.plans.compaction import plan_compaction
from comporta.warehouse.plans.undo import last_to_undo, plan_undo
from comporta.warehouse.rowset import RowSet, RowTest
from comporta.warehouse.snapshot import open_snapshot
from comporta.warehouse.storage import Storage
from comporta.warehouse.vacuum import vacuum
from tests.support.project import TENANT
from tests.support.server import Server
from tests.support.source import wait_until

WEEK_AGO = datetime.now(UTC) - timedelta(days=7)
NAMES = ["Aaa Zuleica", "Beto", "Cida", "Davi", None]
FIELDS = [("NOME", pa.string()), ("N", pa.int32()), ("X", pa.float64()), ("_flow_id", pa.int32())]


def bag(rows):
    """As text, by which NaN equals NaN, and without nulls, by which a row is the same with a new column."""
    found = (row for batch in rows.stream().batches for row in batch.to_pylist())
    return Counter(str({name: value for name, value in row.items() if value is not None}) for row in found)


def named(rows, *names):
    return rows.where(RowTest(["NOME"], lambda _: None, lambda batch: pc.is_in(batch[0], pa.array(names, pa.string()))))


class Story:
    """Random commits to a table in which rows repeat, with its rows after each."""

    def __init__(self, folder, seed, monkeypatch, vectors=False):
        self.vectors, self.storage, self.random = vectors, Storage.local(folder), random.Random(seed)
        self.runtime = Runtime(ZoneInfo("UTC"), folder / "scratch", Cancellation())
        self.staging, self.monkeypatch = self.storage.staging("a"), monkeypatch
        self.schema = pa.schema([*FIELDS, ("_run_id", pa.int64())])
        self.seen, self.undoable, self.run = {-1: Counter()}, [], 0
        monkeypatch.setattr(Storage, "sync", lambda *_: None)
        monkeypatch.setattr(committing, "_CHECKPOINT_EVERY", 3)

    @property
    def now(self):
        return open_snapshot(self.storage, 1)

    @property
    def planner(self):
        """With vectors, the option is off for one commit in five."""
        return Planner(self.now, self.runtime, self.staging, vectors=self.vectors and self.random.random() < 0.8)

    def commit(self, change, as_before=False, **note):
        if not change.is_empty:
            with self.monkeypatch.context() as patch:
                if as_before:
                    patch.setattr(committing, "_changed_rows", lambda _change: ({}, []))
                version = committing.commit(change, "t", note)
            self.seen[version] = bag(self.now.rows)
            self.tidy()

    def tidy(self):
        vacuum(self.now, WEEK_AGO, datetime.now(UTC) + timedelta(hours=1))

    def load(self):
        pick, stored = self.random.choice, self.now.rows
        self.run += 1
        if (luck := self.random.random()) < 0.1:
            self.schema = self.schema.append(pa.field(f"C{self.run}", pa.int64()))
        elif luck < 0.2:
            self.schema = self.schema.set(1, pa.field("N", pa.int64()))
        stamps = {"_flow_id": 1, "_run_id": self.run, f"C{self.run}": 1}
        rows = [{"NOME": pick(NAMES), "N": pick([1, 2]), "X": pick([1.5, float("nan")]), **stamps} for _ in range(8)]
        arriving = pa.Table.from_pylist(rows + rows[:2], self.schema)
        files = write_files(Stream(self.schema, iter(arriving.to_batches())), self.staging)
        added = RowSet.of(self.storage.filesystem, self.schema, files).head(pick([1, 9, 10]))
        removed = stored and pick([stored, stored.none(), stored.sample(3, 5), named(stored, pick(NAMES))])
        self.undoable.append(bag(stored))
        plan = Plan(self.schema, removed, added, Counts(inserted=len(added), deleted=len(removed)))
        self.commit(change_set(self.planner, plan), pick([False, False, True]), **self.by("load"))

    def by(self, action):
        return {"action": action, "job_id": self.run, "flow_id": 1}

    def undo(self):
        self.run += 1
        last = last_to_undo(self.now, 1, WEEK_AGO)
        plan = plan_undo(self.planner, last, [])
        self.commit(change_set(self.planner, plan), **self.by("undo"), undoes=last.job_id)

    def play(self, steps):
        for _step in range(steps):
            if (luck := self.random.random()) < 0.25 and len(self.undoable) > 1:
                self.undo()
                assert bag(self.now.rows) == self.undoable.pop()
            elif luck < 0.4 and self.undoable:
                self.commit(plan_compaction(self.planner, 2, divide=False), action="compaction")
            else:
                self.load()

    def check_versions(self):
        for version, rows in self.seen.items():
            whole = as_whole_files(rows_at(self.now, version, self.runtime), self.staging, self.runtime)
            assert bag(RowSet.of(whole.filesystem, whole.schema, whole.files)) == rows, version


CASES = range(int(os.environ.get("CASES", "2")))


@pytest.mark.parametrize("vectors", [False, True], ids=["plain", "vectors"])
@pytest.mark.parametrize("seed", CASES)
def test_every_version_every_change_and_every_undo_outlive_the_replaced_files(tmp_path, monkeypatch, seed, vectors):
    story = Story(tmp_path, seed, monkeypatch, vectors)
    story.play(12)
    story.check_versions()
    for _pair in range(8):
        since, until = sorted(story.random.sample(list(story.seen), 2))
        left, entered = map(bag, change_between(story.now, since, until, story.runtime))
        assert left <= story.seen[since]
        assert story.seen[since] - left + entered == story.seen[until]
    while story.undoable:
        story.undo()
        assert bag(story.now.rows) == story.undoable.pop()


@pytest.mark.parametrize("vectors", [False, True], ids=["plain", "vectors"])
@pytest.mark.parametrize("seed", CASES)
def test_a_purge_that_was_killed_ends_with_the_row_nowhere_and_all_others_kept(tmp_path, monkeypatch, seed, vectors):
    story = Story(tmp_path, seed, monkeypatch, vectors)
    story.play(10)
    before, rows = story.now.version, story.now.rows
    erasure = Plan(rows.schema, gone := named(rows, NAMES[0]), rows.none(), Counts(deleted=len(gone)))
    story.commit(change_set(story.planner, erasure), action="erase")
    hiding = purging.hiding(story.now.rows, lambda rows: named(rows, NAMES[0]))
    story.commit(plan_compaction(story.planner, 99, divide=False, also=hiding), action="compaction")

    def purge():
        return purging.purge(story.now, lambda rows: named(rows, NAMES[0]), WEEK_AGO, story.staging)

    place, steps = purging._place, iter(range(story.random.randrange(12)))
    with monkeypatch.context() as patch, suppress(StopIteration):
        patch.setattr(purging, "_place", lambda *given: (next(steps), place(*given)))
        purge()
    purge()
    assert purge() == 0
    for file in filter(lambda path: path.is_file(), (tmp_path / "1").rglob("*")):
        content = str(pq.read_table(file).to_pylist()) if file.suffix == ".parquet" else file.read_text("latin-1")
        assert "Zuleica" not in content, file
    for each in (*story.seen.values(), *story.undoable):
        for row in [row for row in each if "Zuleica" in row]:
            del each[row]
    story.check_versions()
    assert pa.table(DeltaTable(tmp_path / "1").scan()).num_rows == len(story.now.rows)
    if gone:
        with pytest.raises(NotFoundError):
            change_between(story.now, before, story.now.version, story.runtime)
    while last_to_undo(story.now, 1, WEEK_AGO):
        story.undo()
        assert bag(story.now.rows) in story.undoable
    assert (len(story.now.rows), next(commits(story.now)).action) == (0, "undo")


def upserts(project, **table):
    project.table("ID", deletion_vectors=False, **table)
    project.flow("SELECT id, md5(id::text) h, {V} v FROM range({V}, {LAST}) t(id)", "Incremental", "V")
    first = project.run(None, "--push", "--var", "V=0", "--var", "LAST=20000")["jobId"]
    return [first, *(project.run(None, "--var", f"V={v}", "--var", f"LAST={v + 1}")["jobId"] for v in (1, 2, 3))]


def copies_of_the_rows(project):
    return sum(len(file.read_bytes()) > 400_000 for file in project.location().glob("*.parquet"))


@pytest.mark.both_ways
@pytest.mark.both_stores
def test_replaced_files_go_after_the_grace_and_undo_and_as_of_stay(offline):
    runs = upserts(offline)
    offline("table", "maintain", "1")
    assert copies_of_the_rows(offline) >= 4
    offline.table("ID", grace="0s")
    offline("push")
    offline("table", "maintain", "1")
    # The live rows, and those that the first load brought.
    assert copies_of_the_rows(offline) == 2
    query = "SELECT count(*) n, sum(V)::int v FROM table_1"
    found = [offline("sql", query, "--as-of", run)["rows"] for run in runs]
    assert found == [[{"n": 20000, "v": v}] for v in (0, 1, 3, 6)]
    assert not offline.staged()
    for v in (3, 1, 0):
        offline("flow", "undo", "1")
        assert offline("sql", query)["rows"] == [{"n": 20000, "v": v}]


@pytest.mark.on_disk
def test_a_server_deletes_the_replaced_files_of_a_table_that_no_flow_loads_any_more(offline):
    upserts(offline, grace="0s")
    assert copies_of_the_rows(offline) > 2
    with closing(Site(offline.root / ".lumo")) as site:
        Vacuums(site.database, TENANT).note(1, WEEK_AGO)
    with Server(offline):
        wait_until(lambda: copies_of_the_rows(offline) == 2)
