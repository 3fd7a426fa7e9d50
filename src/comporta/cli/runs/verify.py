"""The commands flow verify, undo and test-sweep."""

from typing import Annotated

import typer

from comporta.cli.runs.records import differs
from comporta.cli.runs.run import run_chosen, run_request
from comporta.cli.shell import options
from comporta.cli.shell.call import Call
from comporta.cli.shell.progress import watching
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number


def verify(
    call: Call,
    refs: options.FlowRefs = None,
    everything: options.Everything = False,
    tags: options.Tags = None,
    parallel: options.Parallel = 4,
    context: Annotated[str | None, options.context_option(_("Only this window of a Temporal flow."))] = None,
    variables: options.Variables = None,
    agent: options.Agent = None,
    repair: Annotated[bool, typer.Option("--repair", help=_("Commit the difference."))] = False,
    dry_run: options.DryRun = False,
    force: options.Force = False,
    accept: options.Accept = None,
) -> None:
    from comporta.api.runs import RunRequest

    request = RunRequest(
        flow_id=1,
        action="repair" if repair else "verify",
        context=context,
        variables=options.parse_variables(call, variables),
        agent_id=agent,
        dry_run=dry_run,
        force=force,
        accept=options.parse_codes(call, accept),
    )
    records = run_chosen(call, refs or [], tags or [], everything, request, parallel, push=None)
    if any(map(differs, records)):
        raise typer.Exit(1)


def undo(call: Call, ref: options.FlowRef, dry_run: options.DryRun = False, accept: options.Accept = None) -> None:
    from comporta.api.runs import RunRequest

    flow = call.resolve(ref, "flow")
    run_request(
        call, RunRequest(flow_id=flow.id, action="undo", dry_run=dry_run, accept=options.parse_codes(call, accept))
    )


def test_sweep(call: Call, ref: options.FlowRef) -> None:
    from comporta.workspace.freshness import edited_body

    flow = call.resolve(ref, "flow")
    with edited_body(call.checkout, flow) as body, watching(call) as watch:
        tests = call.tenant.test_sweep(flow.id, body, watch)

    def show() -> None:
        headings = [_("table"), _("keys in the source"), _("rows in the table"), _("to delete"), _("not loaded yet")]
        figures = [(test.nome, (test.keys, test.rows, test.deleted, test.missing)) for test in tests]
        cells = [[name, *("-" if count is None else number(count) for count in counts)] for name, counts in figures]
        call.out.table(headings, cells, right=range(1, 5))
        for test in tests:
            if test.ok:
                call.out.line(test.message, "green")

    failed = [test for test in tests if not test.ok]
    call.answer({"ok": not failed, "tables": tests}, show)
    if failed:
        raise RefusedError(_("a sweep would be refused: {reason}", reason=failed[0].message))
