"""When triggers fire, against a model that watches a clock minute by minute."""

import calendar
import random
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest

from comporta.model.schedules import Schedule
from comporta.model.triggers import due_times
from comporta.workspace.yaml_reader import parse

MINUTE = timedelta(minutes=1)
CHANGES = [
    ("America/Sao_Paulo", "2018-11-04T03:00Z"),
    ("America/Sao_Paulo", "2019-02-17T02:00Z"),
    ("America/New_York", "2026-03-08T07:00Z"),
    ("America/New_York", "2026-11-01T06:00Z"),
    ("Europe/Lisbon", "2024-03-31T01:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
    ("Australia/Lord_Howe", "2026-10-03T15:30Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
    ("Asia/Kathmandu", "2024-02-29T00:00Z"),
]


def times(triggers, after, zone="America/Sao_Paulo"):
    schedule = Schedule.model_validate({"nome": "s", "triggers": triggers})
    return due_times(schedule, ZoneInfo(zone), datetime.fromisoformat(after) if isinstance(after, str) else after)


def local(trigger, after, count):
    found = islice(times([trigger], after), count)
    return [f"{each.astimezone(ZoneInfo('America/Sao_Paulo')):%m-%d %H:%M %z}" for each in found]


def drawn(draw, change, zone):
    """A trigger; whether it keeps to real time; and whether it wants a minute, by the wall clock and the instant."""
    near = (change - MINUTE).astimezone(zone).replace(tzinfo=None) + draw.randint(-90, 90) * MINUTE
    at, kind = f"{near:%H:%M}", draw.choice(["Day", "Week", "Month", "Hour", "Minute", "Cron", "Cron"])
    if kind == "Cron":
        step = draw.choice([7, 15, 30, 60])
        hours = draw.choice([range(24), {near.hour}, {near.hour, (near.hour + 1) % 24}])
        field = "*" if len(hours) == 24 else ",".join(map(str, hours))
        trigger = {"type": kind, "expression": f"*/{step} {field} * * *"}
        return trigger, field == "*", lambda wall, _instant: wall.minute % step == 0 and wall.hour in hours
    if kind in ("Hour", "Minute"):
        period, anchor = draw.choice([1, 2, 5, 7, 24, 45]), change + draw.randint(-9000, 600) * MINUTE
        step = period * MINUTE * (60 if kind == "Hour" else 1)
        other = f"{near + draw.randint(-300, 300) * MINUTE:%H:%M}"
        opens, closes = draw.choice([(None, None), (at, None), (None, at), (at, other), (other, at)])

        def wants(wall, instant):
            first, last, now = opens or "00:00", closes or "23:59", f"{wall:%H:%M}"
            inside = first <= now <= last if first <= last else now >= first or now <= last
            return inside and instant >= anchor and not (instant - anchor) % step

        written = {"period": period, "start_when": f"{anchor:%Y-%m-%dT%H:%M:%SZ}"}
        return {"type": kind, **written, "start_time": opens, "end_time": closes}, True, wants
    period = {"Day": None, "Week": near.isoweekday() % 7, "Month": draw.choice([near.day, 31, 1])}[kind]

    def falls(wall, _instant):
        last = wall.day == calendar.monthrange(wall.year, wall.month)[1]
        on = {"Day": True, "Week": f"{wall:%w}" == str(period), "Month": wall.day == period or (last and period == 31)}
        return on[kind]

    trigger = {"type": kind, "period": period, "start_when": at}
    return trigger, False, lambda wall, instant: wall.time() == near.time() and falls(wall, instant)


@pytest.mark.parametrize(("name", "change"), CHANGES)
def test_triggers_agree_with_a_clock_that_is_watched(name, change):
    zone, change, draw = ZoneInfo(name), datetime.fromisoformat(change), random.Random(name + change)
    minutes = [change + step * MINUTE for step in range(-1600, 1600)]
    walls = [each.astimezone(zone).replace(tzinfo=None) for each in minutes]
    fired = 0
    for _round in range(40):
        trigger, real_time, wants = drawn(draw, change, zone)
        expected, reached = [], walls[0]
        for instant, wall in zip(minutes[1:], walls[1:], strict=True):
            # The times that the clock has now reached for the first time: none, one, or all that it skipped.
            new = [reached + step * MINUTE for step in range(1, (wall - reached) // MINUTE + 1)]
            reached = max(reached, wall)
            if any(wants(each, instant) for each in ([wall] if real_time else new)):
                expected.append(instant)
        assert list(takewhile(minutes[-1].__ge__, times([trigger], minutes[0], name))) == expected, trigger
        for _start in range(10):
            after = change + timedelta(seconds=draw.uniform(-7200, 7200))
            if later := [each for each in expected if each > after]:
                assert next(times([trigger], after, name)) == later[0], (trigger, after)
        fired += bool(expected)
    assert fired > 20


def test_midnight_in_sao_paulo_comes_once_each_day():
    daily = {"type": "Day", "start_when": "00:00"}
    assert local(daily, "2018-11-02T12:00Z", 3) == ["11-03 00:00 -0300", "11-04 01:00 -0200", "11-05 00:00 -0200"]
    assert local(daily, "2019-02-15T12:00Z", 3) == ["02-16 00:00 -0200", "02-17 00:00 -0300", "02-18 00:00 -0300"]


def test_a_month_is_held_to_its_end():
    found = local({"type": "Month", "period": 31, "start_when": "3:00"}, "2024-01-31T06:00Z", 3)
    assert found == ["02-29 03:00 -0300", "03-31 03:00 -0300", "04-30 03:00 -0300"]


def test_triggers_that_meet_fire_once():
    both = [{"type": "Day", "start_when": "03:00"}, {"type": "Cron", "expression": "0 3,4 * * *"}]
    assert [each.hour for each in islice(times(both, "2026-01-01T00:00Z"), 4)] == [6, 7, 6, 7]


@pytest.mark.parametrize("anchor", ["2026-01-01T00:00:07Z", "'2026-01-01T00:00:07.000Z'", "2025-12-31 21:00:07-03:00"])
def test_times_need_no_quotes(anchor):
    text = f"- type: Hour\n  period: 1\n  start_when: {anchor}\n  start_time: 12:30\n  end_time: 13:00\n"
    assert next(times(parse(text)[0].value, "2026-02-01T00:00Z")) == datetime(2026, 2, 1, 16, 0, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "trigger",
    [
        {
            "type": "Hour",
            "period": 24,
            "start_when": "2026-01-01T00:00:00Z",
            "start_time": "06:00",
            "end_time": "07:00",
        },
        {"type": "Cron", "expression": "0 0 */31 2 1#5"},
        {"type": "Hour", "period": 8784, "start_when": "9999-12-31T23:00:00Z"},
        {"type": "Week", "period": 7, "start_when": "03:00"},
    ],
)
def test_what_never_fires_is_not_searched_for_ever(trigger):
    assert list(times([trigger], "2026-01-01T00:00Z")) == []


GOOD = """\
id: 1
kind: schedule
lumo: v2
tenantId: 7
---
nome: s
tokenId: 1
timezone: America/Sao_Paulo
sendmail_emails: Ana Sá <a@example.com>; b@example.com
flows:
  - flow_etl_id: 1
    context: Incremental
  - {flow_etl_id: 2, context: "Temporal:Days:3"}
triggers:
  - type: Week
    period: 0
    start_when: 03:00
  - type: Hour
    period: 24
    start_when: 2026-01-01T12:00:00Z
    end_time: 22:00
  - type: Cron
    expression: 0 3 * * *
  - type: CDC
    period: 60
    config:
      kind: query-scalar
      credential: erp
      sql: SELECT max(id) FROM t
"""
FAULTS = [
    ("tokenId: 1", "tokenId: 9", 7, "incomplete"),
    ("tokenId: 1", "notify: [hooks.example.com]", 7, "bad-address"),
    ("Sao_Paulo", "SaoPaulo", 8, "bad-timezone"),
    ("; b@", " b@", 9, "bad-address"),
    ("id: 1\n    context", "id: 9\n    context", 11, "incomplete"),
    ("context: Incremental", "context: KeySweep", 12, "bad-context"),
    ("context: Incremental", "context: Temporal:Days:3", 12, "bad-context"),
    (', context: "Temporal:Days:3"', "", 13, "bad-context"),
    ("Days:3", "Days:x", 13, "bad-context"),
    ("type: Week", "type: Weekly", 15, "schema"),
    ("period: 0", "period: 7", 16, "bad-trigger"),
    ("period: 0", "period: true", 16, "schema"),
    ("    period: 0\n", "", 15, "bad-trigger"),
    ("Week\n    period: 0", "Day\n    period: 2", 16, "option-unused"),
    ("03:00", "24:00", 17, "bad-trigger"),
    ("03:00", "300", 17, "bad-trigger"),
    ("end_time: 22:00", "end_time: 05:00", 18, "never-fires"),
    ("period: 24", "period: 0", 19, "bad-trigger"),
    ("12:00:00Z", "12:00:00", 20, "bad-trigger"),
    ("22:00", "10pm", 21, "bad-trigger"),
    ("0 3 * * *", "0 0 */31 2 1#5", 22, "never-fires"),
    ("0 3 * * *", "0 3 30 2 *", 23, "bad-trigger"),
    ("0 3 * * *", "0 0 3 * * *", 23, "bad-trigger"),
    ("      sql: SELECT max(id) FROM t\n", "", 26, "bad-trigger"),
    ("credential: erp", "credential: epr", 28, "incomplete"),
    ("SELECT max(id)", "DELETE", 29, "cdc-not-read-only"),
]


def test_lint_finds_each_fault_at_its_line(offline):
    offline.table("ID")
    offline.table(id=2)
    offline.flow("SELECT * FROM t WHERE ts >= '{LastDataPoint}'", "Incremental", "TS")
    offline.flow("SELECT * FROM t WHERE d BETWEEN '{StartDate}' AND '{EndDate}'", "Temporal", "D", id=2, table=2)
    path = offline.save("schedule", 1)
    for old, new, line, code in FAULTS:
        assert old in GOOD
        path.write_text(GOOD.replace(old, new), "utf-8")
        found = offline.issues(code=0 if code in ("incomplete", "option-unused", "never-fires") else 8)
        assert [(each["line"], each["code"]) for each in found] == [(line, code)], new
    path.write_text(GOOD, "utf-8")
    assert offline.issues() == []
    offline("push")
    offline("rm", "credential:1", code=13)
    assert "schedule:1" in offline.errors
