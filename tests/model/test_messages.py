"""A message tells an app what it names and what it advises, and a user's text can do neither."""

import ast
import json
import pickle
import re

import pytest

from comporta.api.problems import Problem
from comporta.api.records import RunWarning
from comporta.model.errors import RefusedError, shortened
from comporta.model.i18n import _, speaking
from comporta.model.marks import Marked
from comporta.model.messages import advise, joined, marks_of, sentences, without_commands
from comporta.model.redaction import Redactor
from comporta.model.refs import Ref
from scripts.messages import PACKAGE

TOTAL = "Load it again with --context Total."


def total():
    return advise(TOTAL, "Load it again.", "run", context="Total")


def subjects(text):
    return [(each.text, each.after, each.subject) for each in marks_of(text)]


@pytest.mark.parametrize("language", ["en", "pt_BR"])
def test_only_what_the_code_names_is_a_subject(language):
    with speaking(language):
        text = _("flow:{id} loads {table} with other PrimaryKeys. Give both the same.", id=2, table="flow:2 table:7")
    assert "flow:2 table:7" in text
    assert subjects(text) == [("flow:2", 0, ("flow", 2))]
    assert subjects("flow:21, flow:2: " + text) == [("flow:2", 2, ("flow", 2))]
    assert subjects(joined(", ", ["table:7", Ref("table", 7)])) == [("table:7", 1, ("table", 7))]


def test_a_value_that_looks_like_a_remedy_is_none():
    assert "marks" not in Problem.of(RefusedError(_("node {id}: {cause}", id="a", cause=TOTAL), TOTAL)).as_json()
    text = sentences("such as {example}.", total()).format(example=TOTAL)
    assert [(each.text, each.after) for each in marks_of(text)] == [(TOTAL, 1)]


def test_filling_gives_what_format_gives():
    template, values = "{{{a!r}}} {b:.1f} flow:{c} table:{d}", {"a": total(), "b": 1.25, "c": 3, "d": "x"}
    assert _(template, **values) == template.format(**values)


def test_marks_cross_a_network_and_a_process():
    error = RefusedError(_("the tenant has no {ref}.", ref=Ref("flow", 21)), total())
    sent = Problem.of(pickle.loads(pickle.dumps(error))).as_json()
    assert (sent["cause"], sent["advice"]) == ("the tenant has no flow:21.", TOTAL)
    assert sent["marks"]["cause"][0]["subject"] == ["flow", 21]
    assert sent["marks"]["advice"][0]["remedy"].items() >= {"action": "run", "context": "Total"}.items()
    arrived = Problem.model_validate(sent).as_error()
    assert Problem.of(arrived).as_json() == sent
    assert without_commands(str(arrived)) == "the tenant has no flow:21.\nLoad it again."


def test_a_text_in_a_list_keeps_its_marks():
    class Noted(Marked):
        notes: list[str]

    sent = Noted(notes=["a", total()]).model_dump_json()
    assert [len(marks_of(each)) for each in Noted.model_validate_json(sent).notes] == [0, 1]


@pytest.mark.parametrize("marks", [None, 5, {"message": 5}, {"message": [{"text": "a", "remedy": {"action": "new"}}]}])
def test_a_record_of_another_version_keeps_its_words(marks):
    warning = RunWarning.model_validate({"code": "x", "message": "a"} | ({"marks": marks} if marks else {}))
    assert warning.as_json() == {"code": "x", "message": "a", "accepted": False, "doubt": False}


def test_a_mark_goes_with_the_words_that_are_masked_cut_or_replaced():
    redact = Redactor()
    redact.add(["hunter2-hunter2"])
    masked = redact(sentences("hunter2-hunter2", advise("Use hunter2-hunter2.", "hunter2-hunter2"), total()))
    warning = RunWarning(code="x", message=masked)
    assert "hunter2" not in warning.model_dump_json()
    assert [each.text for each in warning.marks["message"]] == [TOTAL]
    assert not warning.model_copy(update={"message": "Withheld."}).marks
    assert subjects(shortened(joined(" ", [Ref("flow", 1), "x" * 30_000, total()]))) == [("flow:1", 0, ("flow", 1))]


@pytest.mark.parametrize(
    "held", [{"instead": "Use {}."}, *({"remedy": {"action": "run", key: "{}"}} for key in ("command", "context"))]
)
def test_an_agents_mark_goes_if_only_its_own_words_hold_a_secret(held):
    sent = json.dumps({"code": "x", "message": "Try again.", "marks": {"message": [{"text": "Try", **held}]}})
    redact = Redactor()
    redact.add(["hunter2-hunter2"])
    for word, count in (("hunter2-hunter2", 0), ("another", 1)):
        assert len(marks_of(redact(RunWarning.model_validate_json(sent.replace("{}", word)).message))) == count


_TALK = re.compile(
    r"\bcomporta [a-z]+|(?<![\w-])--[a-z]{2,}|'(flow|table|new|credential|schedule|agent|pull) [a-z-]+"
    r"|\b(?<!\.)([Pp]ush|[Pp]ull)(e[ds])?\b|\b(its|the|(table|flow)'s) file(?= a new id)|\bin (its|the \w+'s) file\b"
    r"|variables/tenant\.yaml|\{(command|flags)\}"
)
_OPERATORS = re.compile(r"--allow-(read|write|env)|--jobs|ray start .*|Install .* with: \{command\}")
"""How a server, an agent or a cluster is installed and started, for which a terminal is the only way."""
_NEVER_IN_THE_APP = (
    *("cli/", "client/", "demo/", "library/", "testing/", "agent/", "endpoint/", "warehouse/queries/plan_session.py"),
    *("tenant/backups/", "tenant/deploys/", "tenant/backfills/", "model/backfills.py", "model/zones.py"),
    *("workspace/", "tenant/tenants.py", "catalog/site.py", "tenant/agents/assignments.py"),
    *(f"server/{name}.py" for name in ("serve", "services", "self_signed", "sockets", "tls")),
    # Alerts and the daily mail
    *("tenant/schedules/notices.py", "tenant/alerts/silence.py", "tenant/copies/retries.py"),
    *("tenant/health/daily.py", "api/health_text.py"),
)
_SHARED = ("workspace/flow_text.py", *(f"workspace/discovery/{name}.py" for name in ("drafts", "proposals", "survey")))


def terminal_talk(node):
    """The messages that speak to a terminal, but for the first argument of `advise`."""
    match node:
        case ast.Call(ast.Name("advise"), [_terminal, *inside]):
            pass
        case ast.Call(ast.Name("_" | "later"), [ast.Constant(str(text)), *_rest], inside):
            if _TALK.search(_OPERATORS.sub("", text)):
                yield text
        case _:
            inside = ast.iter_child_nodes(node)
    for each in inside:
        yield from terminal_talk(each)


def test_no_message_that_can_reach_the_app_speaks_only_to_a_terminal():
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = [
        f"{name}: {text}"
        for name, path in files.items()
        if name.startswith(_SHARED) or not name.startswith(_NEVER_IN_THE_APP)
        for text in terminal_talk(ast.parse(path.read_bytes()))
    ]
    assert not found, "Give an app its own words, with `advise` of model/messages.py:\n" + "\n".join(found)


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ('_("Run: comporta lint")', 1),
        ('later("Use --force.")', 1),
        ('_("Correct it, and push.")', 1),
        ('_("Set it in its file.")', 1),
        ("_(\"Check it with 'flow verify'.\")", 1),
        ('advise(_("Use --force."), _("Lift the brake."))', 0),
        ('advise(_("Use --force."), _("Use --force."))', 1),
    ],
)
def test_terminal_talk_is_noticed(code, count):
    assert len([*terminal_talk(ast.parse(code))]) == count
