"""A publish that is killed leaves no wrong table, and is finished by running it again."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from threading import Event

import pytest

from comporta.api.desks import Publishing
from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import open_checkout
from comporta.model.refs import Ref
from tests.server import cut_short
from tests.support.desks import change, edit, file_of, published, unsettled
from tests.support.project import finish, sink, warned

QUERY = "SELECT id, 1 AS part FROM t WHERE id > {LastDataPoint}"


@pytest.mark.parametrize("wider_key", [False, True])
def test_a_kill_after_each_write(offline, tmp_path, wider_key):
    offline.table("ID", id=2)
    published(offline, [offline.query(QUERY), sink("source"), sink("source", 2, "second")])
    offline("clone", "flow:1")
    parts = [2, 3] if wider_key else [2]
    edit(offline, "flow:2", "1 AS part", f"unnest({parts}) AS part")
    for table in ("table:3", "table:4") if wider_key else ():
        change(offline, table, key_columns=["ID", "PART"])
    offline.run(None, "--push", flow=2)
    old, new = ([(id, part) for id in (1, 2, 3) for part in each] for each in ([1], parts))

    writes = 4 if wider_key else 3
    for count in range(1, writes + 1):
        trial = copy(offline)
        trial.root = shutil.copytree(offline.root, tmp_path / str(count))
        command = "flow", "publish", "flow:2", "--desk", 1, "--copy-data"
        finish(trial.start(count, *command, program=[cut_short.__file__]), code=77)
        for table in (1, 2):
            rows, key = trial.rows("ID", "PART", table=table), trial("info", f"table:{table}")["payload"]["key_columns"]
            assert rows in (old, new)
            assert len({row[: len(key)] for row in rows}) == len(rows)
        if count < writes:
            # A run in between puts the rows right by the definition in force, which a wider key brings first, or stops.
            between = copy(trial)
            between.root = shutil.copytree(trial.root, tmp_path / f"{count}-run")
            with open_checkout(between.root) as checkout:
                next_run = checkout.tenant.run(RunRequest(flow_id=1), Watch())
            if wider_key and count < 3:
                assert (next_run.success, "extra-rows" in warned(next_run.as_json())) == (False, True)
            else:
                assert between.rows("ID", "PART") == between.rows("ID", "PART", table=2) == (new if wider_key else old)
            trial(*command)
        else:
            trial(*command, code=5)
            trial("pull")
        assert trial.rows("ID", "PART") == trial.rows("ID", "PART", table=2) == new
        assert (file_of(trial, "flow:2"), unsettled(trial), trial.run()["warnings"]) == (None, {}, [])
        assert all(each["status"] != "running" for each in trial("flow", "logs", "flow:1")["lista"])


def test_a_publish_waits_for_the_originals_lease(offline):
    published(offline)
    offline("clone", "flow:1")
    change(offline, "flow:2", max_loss="10%")
    offline("push")
    with open_checkout(offline.root, None) as checkout, ThreadPoolExecutor() as pool:
        tenant, waiting = checkout.tenant, Event()
        with tenant.state.work() as (holder, _runtime), holder.hold([Ref("flow", 1)]):
            watch = Watch(lambda progress: progress.step == "waiting" and waiting.set())
            done = pool.submit(tenant.desks.publish, 2, Publishing(desk_id=1), watch)
            assert waiting.wait(120)
            assert "max_loss" not in tenant.describe(Ref("flow", 1))
        assert done.result().flow.target.body["max_loss"] == "10%"
