"""Checks that what is about to run is what the files say: a flow, and its tables, credentials and variables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from comporta.api.resources import Stored
from comporta.model.errors import RefusedError
from comporta.model.findings import FindingsError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import variable_of
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet, clones_among
from comporta.model.values import Body
from comporta.model.variables import PLACEHOLDER
from comporta.workspace.copies import Checkout, Copy

_NAMED = 5


def require_pushed(checkout: Checkout, refs: list[Ref], push_first: bool | None) -> None:
    """Raises if a needed file differs from the tenant, or pushes it. `push_first` is None with no --push to offer."""
    stored = checkout.stored()
    if _all_untouched(checkout, refs, stored):
        return
    from comporta.workspace.push import push, refuse_broken

    copies = checkout.copies()
    needed = _needed(refs, _as_edited(stored, copies))
    if set(refs) - {copy.ref for copy in copies}:
        refuse_broken(copies, [copy for copy in copies if copy.ref is None], advice="")
    differing = [copy for copy in copies if copy.ref in needed and copy.state not in ("unchanged", "missing")]
    if differing and push_first:
        push(checkout, [copy.ref for copy in differing if copy.ref])
    elif differing:
        refuse_broken(copies, differing, advice="")
        advice = _("Push first, or run with --push.") if push_first is not None else _("Push it first.")
        if all(copy.state == "behind" for copy in differing):
            advice = _("Bring the files up to date with: comporta pull")
        paths = ", ".join(str(copy.path) for copy in differing[:_NAMED]) + "…" * (len(differing) > _NAMED)
        raise RefusedError(_("the working copy differs from what was pushed: {paths}.", paths=paths), advice)


def flows_as_edited(checkout: Checkout) -> ResourceSet:
    """The resources with their files' edits, so that --all and --tag see a flow that is new or newly tagged."""
    from comporta.workspace.push import refuse_broken

    stored, bases = checkout.stored(), checkout.folder.bases()
    settled = {
        bases[ref].path
        for ref, each in stored.items()
        if ref.kind == "flow" and checkout.is_untouched(each, bases.get(ref))
    }
    unsettled = set(checkout.folder.resource_paths("flow")) - settled
    copies = checkout.copies() if unsettled else []
    refuse_broken(copies, [copy for copy in copies if copy.path in unsettled], advice="")
    return _as_edited(stored, copies)


@contextmanager
def edited_body(checkout: Checkout, ref: Ref) -> Iterator[Body | None]:
    """Gives the body in a resource's file, and reports the tenant's findings on it at the file's lines."""
    from comporta.workspace.lint import LintError, readable, report

    file = checkout.copy(ref).file
    try:
        yield readable(file).body if file else None
    except FindingsError as error:
        raise LintError(report([file] if file else [], error.findings)) from None


def _as_edited(stored: dict[Ref, Stored], copies: Iterable[Copy] = ()) -> ResourceSet:
    edited = {copy.ref: copy.sound_file.body for copy in copies if copy.ref and copy.sound_file}
    clones = clones_among({ref: each.managed for ref, each in stored.items()})
    return ResourceSet({ref: each.body for ref, each in stored.items()} | edited, clones)


def _needed(refs: list[Ref], resources: ResourceSet) -> set[Ref]:
    needed = set(refs)
    for body in (resources.bodies.get(ref, {}) for ref in refs if ref.kind == "credential"):
        if PLACEHOLDER.search(str([body.get("config"), body.get("password")])):
            needed.add(VARIABLES)
    for ref in (ref for ref in refs if ref.kind == "flow"):
        needed |= {VARIABLES, *resources.dependencies(ref)}
        flow = resources.find(Flow, ref.id)
        keys = [str(node.options.get("Credential")) for node in flow.nodes.processors] if flow else []
        # Which credential a variable will name is not known before the run.
        if any(variable_of(key) or PLACEHOLDER.search(key) for key in keys):
            needed |= {each for each in resources.bodies if each.kind == "credential"}
    return needed


def _all_untouched(checkout: Checkout, refs: list[Ref], stored: dict[Ref, Stored]) -> bool:
    """Whether nothing needed has changed on either side, which is the usual case and parses no file."""
    if any(ref not in stored or stored[ref].managed.get("_state") == "inconsistent" for ref in refs):
        return False
    if VARIABLES not in stored and checkout.folder.resource_paths("variables"):
        return False
    bases, needed = checkout.folder.bases(), _needed(refs, _as_edited(stored))
    return all(checkout.is_untouched(stored[each], bases.get(each)) for each in needed if each in stored)
