"""Flows that a server runs together, with no schedule."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from comporta.api.access import Actor
from comporta.api.resources import Change
from comporta.model.errors import ComportaError, UsageError
from comporta.model.refs import Ref
from comporta.tenant.resources.save import save
from comporta.tenant.schedules import batches, operations
from comporta.tenant.screens.flow_states import flow_states
from tests.server.test_scheduler import Rig, tick
from tests.support.project import node

NOW = datetime.now(UTC)
ANA, BIA = (Actor(id=id, name=name, role="editor") for id, name in enumerate(["ana", "bia"], 1))
OLD_AND_NEW = """
    SELECT * FROM (VALUES (1, DATE '2001-01-01'), (2, current_date)) t(id, dia)
    WHERE dia BETWEEN '{StartDate}' AND '{EndDate}'
"""


@pytest.fixture
def rig(offline):
    """Flow 1 reads the table of 2, which reads `t`. Flow 3 is Temporal."""
    for id in (1, 2, 3):
        offline.table(id=id)
    offline.flow([node("read", "ExtractLakehouse", TableID=2)])
    offline.flow("SELECT id FROM t", id=2, table=2)
    offline.flow(OLD_AND_NEW, "Temporal", "DIA", id=3, table=3)
    offline("push")
    with closing(Rig(offline)) as made:
        yield made


def outcome(rig, *flows, context=None, window=None):
    batch = batches.start(replace(rig.tenant, actor=ANA), flows, context, window)
    rig.settle(NOW)
    return [(step.flow_id, step.context, step.status) for step in operations.find_firing(rig.tenant, batch.id).steps]


def test_each_runs_after_its_feeders_and_what_did_not_load_is_a_problem_until_it_does(rig):
    assert outcome(rig, 1, 2, 2) == [(2, "Total", "failed"), (1, None, "skipped")]
    problems = {each.flow_id: each.problems for each in flow_states(rig.tenant) if each.problems}
    assert sorted(problems) == [1, 2]
    assert {subject.kind for [problem] in problems.values() for subject in problem.subjects} == {"flow", "table"}
    rig.project.duck("CREATE TABLE t AS SELECT 7 AS id")
    assert outcome(rig, 1, 2) == [(2, "Total", "succeeded"), (1, "Total", "succeeded")]
    assert rig.project.ids() == [7]
    assert not any(each.problems for each in flow_states(rig.tenant))
    run = rig.tenant.catalog.history.find(1)
    assert (run.requested_by, run.schedule_id) == ("ana", None)
    assert [each.status for each in batches.latest(rig.tenant, 5)] == ["succeeded", "failed"]


def test_a_temporal_flow_is_loaded_whole_first_and_then_needs_a_window(rig):
    assert outcome(rig, 3, window="Temporal:Days:3") == [(3, "Total", "succeeded")]
    assert outcome(rig, 3, window="Temporal:Days:3") == [(3, "Temporal:Days:3", "succeeded")]
    assert rig.project.ids(3) == [1, 2]
    for context in (None, "Temporal:Days", "Incremental"):
        with pytest.raises(UsageError):
            batches.start(rig.tenant, [2, 3], context, None)
    assert len(batches.latest(rig.tenant, 5)) == 2


def test_a_flow_that_computes_by_period_gets_the_window_from_the_start(rig):
    rig.project.flow("SELECT 1 AS id, DATE '{StartDate}' AS dia", "Temporal", "DIA", id=3, table=3)
    rig.project("push")
    assert outcome(rig, 3, window="Temporal:Month:Current") == [(3, "Temporal:Month:Current", "succeeded")]


def test_they_go_side_by_side_and_one_batch_is_stopped_without_another(rig):
    first, second = (batches.start(rig.tenant, flows, None, None) for flows in ([1, 2, 3], [3]))
    tick(rig.tenant, NOW)
    assert [flow for _run, flow, _agent, _queued in rig.tenant.catalog.runs.line_up()] == [2, 3, 3]
    operations.cancel(rig.tenant, first.id)
    rig.settle(NOW)
    assert {each.id: each.status for each in batches.latest(rig.tenant, 5)} == {
        first.id: "cancelled",
        second.id: "succeeded",
    }


def test_anothers_draft_is_neither_run_nor_told_of(rig):
    ana, bia = (replace(rig.tenant, actor=actor) for actor in (ANA, BIA))
    body = rig.tenant.resources().bodies[Ref("flow", 2)] | {"nome": "hers"}
    save(ana, [Change(ref=Ref("flow", 9), body=body, base_version=None)], dry_run=False)
    with pytest.raises(ComportaError, match="draft"):
        batches.start(bia, [3, 9], None, None)
    outcome(rig, 9)
    assert [each.steps[0].message for each in batches.latest(bia, 5)] == ["It is another user's draft."]
