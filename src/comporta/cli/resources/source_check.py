"""`credential check`, and its report as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import CredentialRef, flag
from comporta.cli.shell.progress import watching
from comporta.model.errors import NotFoundError, SourceError
from comporta.model.i18n import _, later
from comporta.model.refs import Ref

if TYPE_CHECKING:
    from comporta.api.jobs import Inspection
    from comporta.api.runs import Watch
    from comporta.api.source_check import SourceReport

_OUTCOMES = {
    "passed": later("passed"),
    "failed": later("FAILED"),
    "skipped": later("not tried"),
    "noted": later("noted"),
}
Unpushed = Annotated[bool, flag("--unpushed", _("Try the file as it is, and save nothing."))]


@contextmanager
def trying_source(call: Call) -> Iterator[Watch]:
    """Shows progress. If the source fails, the JSON answer still says `ok: false`."""
    try:
        with watching(call) as watch:
            yield watch
    except SourceError as error:
        call.answer({"ok": False, "message": str(error)})
        raise


def try_file(call: Call, id: int, check: bool, watch: Watch) -> Inspection:
    """Tests a credential as its file has it."""
    from comporta.api.source_check import CredentialTrial
    from comporta.model.findings import FindingsError
    from comporta.workspace.lint import LintError, report
    from comporta.workspace.push import refuse_broken

    copy = call.checkout.copy(Ref("credential", id))
    refuse_broken([copy], [copy], advice="")
    if copy.file is None:
        raise NotFoundError(_("no file here is {ref}.", ref=copy.ref), _("See the files with: comporta status"))
    try:
        return call.tenant.try_credential(CredentialTrial(body=copy.file.body, id=id, check=check), watch)
    except FindingsError as error:
        # The tenant gives a new one an id of its own.
        findings = [found.model_copy(update={"ref": copy.ref}) for found in error.findings]
        raise LintError(report([copy.file], findings)) from None


def check(call: Call, ref: CredentialRef, unpushed: Unpushed = False) -> None:
    id = (call.resolve if unpushed else call.resolve_pushed)(ref, "credential").id
    with trying_source(call) as watch:
        report = try_file(call, id, True, watch).report if unpushed else call.tenant.check_credential(id, watch)
    assert report is not None
    call.answer(report.as_json())
    _show(call, report)
    if not report.ok:
        raise SourceError(
            _("some trials failed, so loads that rest on them may fail or be wrong."),
            _("Send the report to Comporta's maintainers. It holds no password, host, login, table name or row."),
        )


def _show(call: Call, report: SourceReport) -> None:
    call.out.line(f"Comporta {report.comporta} ({report.system})", "bold")
    call.out.line(_("Driver: {driver}", driver=report.driver or "-"))
    call.out.line(_("Server: {server}", server=report.server))
    call.out.line()
    headings = [_("outcome"), _("trial"), _("expected"), _("found")]
    lines = [
        [_(_OUTCOMES[each.outcome]), f"{each.group}: {each.name}", each.expected, each.found] for each in report.trials
    ]
    call.out.table(headings, lines, whole=True)
    for each in report.trials:
        if each.sql:
            call.out.line()
            call.out.line(f"{each.group}: {each.name}", "bold")
            call.out.line(each.sql)
    counts = Counter[str](each.outcome for each in report.trials)
    call.out.line()
    call.out.line(", ".join(f"{_(word)}: {counts[each]}" for each, word in _OUTCOMES.items() if each in counts))
