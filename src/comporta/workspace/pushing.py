"""From the files to the tenant."""

from dataclasses import dataclass, replace

from comporta.api.tenant import Change, Stored
from comporta.model.bodies import split_secrets
from comporta.model.errors import NotFoundError, RefusedError
from comporta.model.findings import FindingsError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import variable_of
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.variables import PLACEHOLDER
from comporta.workspace.copies import Checkout, Copy, base_of
from comporta.workspace.files import ResourceFile, read_file
from comporta.workspace.folder import Base, file_digest, write_whole
from comporta.workspace.linting import LintError, Report, lint_files, report
from comporta.workspace.yaml_writer import rewritten


@dataclass(frozen=True)
class Pushed:
    copies: list[Copy]
    """As they stood before the push."""
    stored: dict[Ref, Stored]
    report: Report


def push(checkout: Checkout, refs: list[Ref], dry_run: bool = False) -> Pushed:
    """With no `refs`, all that changed."""
    copies = [copy for copy in checkout.copies() if copy.file]
    if absent := [ref for ref in refs if ref not in {copy.ref for copy in copies}]:
        _refuse_broken(copies, [copy for copy in copies if copy.ref is None], _("Nothing was pushed."))
        raise NotFoundError(_("no file here is {ref}.", ref=absent[0]), _("See the files with: comporta status"))
    chosen = [copy for copy in copies if copy.ref in refs or not refs]
    _refuse_broken(copies, chosen, _("Nothing was pushed."))
    sent = [copy for copy in chosen if copy.state != "unchanged" and (refs or copy.edited)]
    changes = [
        Change(ref=copy.ref, body=copy.file.body, base_version=copy.base.version if copy.base else None)
        for copy in sent
        if copy.ref and copy.file
    ]
    try:
        saved = checkout.tenant.save(changes, dry_run)
    except FindingsError as error:
        raise LintError(report(_files(sent), error.findings, _files(copies)), _("Nothing was pushed.")) from None
    stored = {copy.ref: copy.stored for copy in chosen if copy.ref and copy.stored and copy.state == "unchanged"}
    stored |= {each.ref: each for each in saved.resources}
    if not dry_run:
        settled = [file for file in _files(chosen) if file.ref in stored]
        checkout.folder.remember({file.ref: _settle(checkout, file, stored[file.ref]) for file in settled if file.ref})
    return Pushed(sent, stored, report(_files(sent), saved.findings))


def _files(copies: list[Copy]) -> list[ResourceFile]:
    return [copy.file for copy in copies if copy.file]


def _refuse_broken(copies: list[Copy], chosen: list[Copy], advice: str) -> None:
    if any(file.issues for file in _files(chosen)):
        raise LintError(lint_files(_files(copies), _files(chosen)), advice)


def _settle(checkout: Checkout, file: ResourceFile, stored: Stored) -> Base:
    """Take the secrets out of a file that was pushed."""
    public, secrets = split_secrets(stored.ref.kind, file.body)
    # An edit made during the push is not to be written over.
    if not secrets or read_file(checkout.folder, file.path).digest != file.digest:
        return base_of(stored, file.path, file.digest)
    data = replace(file.text, content=rewritten(file.text.content, public)).encode()
    write_whole(checkout.folder.root / file.path, data)
    return base_of(stored, file.path, file_digest(data))


def require_pushed(checkout: Checkout, ref: Ref, push_first: bool | None) -> None:
    """What runs must be what the user sees: the file, and for a flow those of its tables, credentials and variables.

    `push_first` is None for a command that has no --push.
    """
    stored = checkout.stored()
    if _all_untouched(checkout, ref, stored):
        return
    copies = checkout.copies()
    bodies = {copy.ref: copy.file.body for copy in copies if copy.ref and copy.file and not copy.file.issues}
    needed = _needed(ref, ResourceSet({each.ref: each.body for each in stored.values()} | bodies))
    if ref not in {copy.ref for copy in copies}:
        _refuse_broken(copies, [copy for copy in copies if copy.ref is None], advice="")
    differing = [copy for copy in copies if copy.ref in needed and copy.state not in ("unchanged", "missing")]
    if differing and push_first:
        push(checkout, [copy.ref for copy in differing if copy.ref])
    elif differing:
        _refuse_broken(copies, differing, advice="")
        advice = _("Push first, or run with --push.") if push_first is not None else _("Push it first.")
        if all(copy.state == "behind" for copy in differing):
            advice = _("Bring the files up to date with: comporta pull")
        raise RefusedError(
            _(
                "the working copy differs from what was pushed: {paths}.",
                paths=", ".join(file.path for file in _files(differing)),
            ),
            advice,
        )


def _needed(ref: Ref, resources: ResourceSet) -> list[Ref]:
    if ref.kind != "flow":
        return [ref]
    flow = resources.find(Flow, ref.id)
    keys = [str(node.options.get("Credential")) for node in flow.nodes.processors] if flow else []
    # Which credential a variable will name is not known before the run.
    any_credential = any(variable_of(key) or PLACEHOLDER.search(key) for key in keys)
    credentials = [each for each in resources.bodies if each.kind == "credential" and any_credential]
    return [ref, VARIABLES, *resources.dependencies(ref), *credentials]


def _all_untouched(checkout: Checkout, ref: Ref, stored: dict[Ref, Stored]) -> bool:
    """The usual case, told without parsing a file."""
    if ref not in stored or stored[ref].managed.get("_state") == "inconsistent":
        return False
    if VARIABLES not in stored and any((checkout.folder.root / "variables").glob("*.y*ml")):
        return False
    bases = checkout.folder.bases()
    needed = _needed(ref, ResourceSet({each.ref: each.body for each in stored.values()}))
    return all(checkout.is_untouched(stored[each], bases.get(each)) for each in needed if each in stored)
