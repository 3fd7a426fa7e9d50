"""Clones, publishes and restores flows, and updates their files."""

from dataclasses import replace

from comporta.api.desks import Cloned, Cloning, Copied, Published, Publishing, Restoring
from comporta.api.resources import Saved
from comporta.api.runs import Watch
from comporta.model.errors import NotFoundError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.workspace.copies import Checkout, Copy, refuse_newer, refuse_unpushed
from comporta.workspace.files import ResourceFile, highest_id, read_files
from comporta.workspace.freshness import require_pushed
from comporta.workspace.pull import forget, place_file, pulled_text
from comporta.workspace.yaml_text import Text, comments, halves
from comporta.workspace.yaml_writer import header

Paths = dict[Ref, str]
"""The path of each file that was written."""


def clone(checkout: Checkout, ref: Ref, name: str | None) -> tuple[Cloned, Paths]:
    require_pushed(checkout, [ref], push_first=None)
    files = read_files(checkout.folder)
    flows, tables = highest_id(files, "flow"), highest_id(files, "table")
    made = checkout.tenant.desks.clone(ref.id, Cloning(name=name, flows_above=flows, tables_above=tables))
    return made, _write(checkout, [made.flow, *made.tables], _copies(checkout))


def publish(checkout: Checkout, ref: Ref, asked: Publishing, watch: Watch) -> tuple[Published, Paths]:
    copies = _copies(checkout)
    if ref in copies and copies[ref].state == "removed":
        raise NotFoundError(
            _("the tenant no longer has {ref}: it has replaced its original, or was removed.", ref=ref),
            _("Bring the files up to date with: comporta pull"),
        )
    require_pushed(checkout, [ref], push_first=None)
    stored = copies[ref].stored if ref in copies else None
    if stored and not asked.new and not stored.managed.get("deskId") and (id := stored.managed.get("cloned_from")):
        original = checkout.pushed().find(Flow, id)
        replaced = [Ref("flow", id), *(Ref("table", table) for table in original.table_ids)] if original else []
        refuse_unpushed(
            [copies[each] for each in replaced if each in copies],
            _("Push them, or drop them with: comporta pull --discard-local"),
        )
    done = checkout.tenant.desks.publish(ref.id, asked, watch)
    # Read again: the wait may have been long, and an edit made during it is not to be written over.
    copies = _copies(checkout)
    paths = _write(checkout, [done.flow, *done.tables], copies)
    for gone in done.removed:
        if gone not in copies or not copies[gone].edited:
            forget(checkout, gone, copies[gone].file if gone in copies else None)
    return done, paths


def restore(checkout: Checkout, ref: Ref, version: int, discard_local: bool) -> tuple[Saved, Paths]:
    copies = _copies(checkout)
    refuse_newer(copy for copy in copies.values() if copy.ref == ref)
    if not discard_local and ref in copies:
        refuse_unpushed([copies[ref]], _("Nothing was restored. Push them, or drop them with --discard-local."))
    saved = checkout.tenant.desks.restore(ref.id, Restoring(version=version))
    return saved, _write(checkout, [Copied(source=ref, target=saved.resources[0])], copies, discard_local)


def _copies(checkout: Checkout) -> dict[Ref, Copy]:
    return {copy.ref: copy for copy in checkout.copies() if copy.ref}


def _write(checkout: Checkout, changes: list[Copied], copies: dict[Ref, Copy], discard_local: bool = False) -> Paths:
    paths = {}
    for change in changes:
        ref = change.target.ref
        source, target = copies.get(change.source), copies.get(ref)
        if discard_local or not (target and target.unpushed):
            files = (copy.sound_file if copy else None for copy in (source, target))
            like = _commented_text(header(ref, checkout.folder.tenant), *files)
            text = pulled_text(checkout, change.target, like)
            paths[ref] = place_file(checkout, change.target, text, target.path if target else None)
    return paths


def _commented_text(new_header: str, source: ResourceFile | None, target: ResourceFile | None) -> Text | None:
    """The text whose comments the target's file takes: its own, unless the source has some that it lacks."""
    if source is None or (target and set(comments(source.text.content)) <= set(comments(target.text.content))):
        return target.text if target else None
    top = halves(target.text.content, target.header)[0] if target else new_header
    body = halves(source.text.content, source.header)[1]
    # Comments never reach the tenant, so those that only the target has would be gone for good.
    kept = set(comments(top + body))
    others = "".join(f"{each}\n" for each in comments(target.text.content) if each not in kept) if target else ""
    return replace((target or source).text, content=top + others + body)
