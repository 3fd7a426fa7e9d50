"""Pauses or resumes a schedule in the tenant, and in its file, whose other edits stay as they are."""

from dataclasses import replace

from comporta.model.refs import Ref
from comporta.model.resource_set import not_found
from comporta.model.values import digest
from comporta.workspace.copies import Checkout, base_of
from comporta.workspace.folder import file_digest, write_whole
from comporta.workspace.pull import pull
from comporta.workspace.yaml_writer import rewritten


def set_active(checkout: Checkout, ref: Ref, active: bool) -> str | None:
    """Gives the path of a file that could not be read, and so was left as it is."""
    if (before := checkout.stored().get(ref)) is None:
        raise not_found(ref)
    schedules = checkout.tenant.schedules
    stored = schedules.resume(ref.id) if active else schedules.pause(ref.id)
    copy = checkout.copy(ref)
    if (file := copy.file) is None or file.issues:
        return file.path if file else None
    if copy.state == "behind" and copy.base and copy.base.version != before.version:
        pull(checkout, [ref])
        return None
    body = file.body if file.body.get("ativo", True) == active else {**file.body, "ativo": active}
    data = replace(file.text, content=rewritten(file.text.content, body)).encode()
    write_whole(checkout.folder.root / file.path, data)
    # A file that was in conflict stays so: its next push would undo someone's change.
    nothing_else = digest({**before.body, "ativo": active}) == digest({**stored.body, "ativo": active})
    if copy.base and copy.base.version == before.version and nothing_else:
        untouched = file_digest(data) if not copy.edited else None
        checkout.folder.remember({ref: base_of(stored, file.path, untouched)})
    return None
