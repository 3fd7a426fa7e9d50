"""Putting, listing, getting and removing uploaded files."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from pydantic import ByteSize, TypeAdapter, ValidationError

from comporta.api.uploads import (
    LIMIT_VARIABLE,
    FileList,
    FileVersion,
    UploadedFile,
    checked,
    name_taken,
    no_file,
    require_size,
)
from comporta.catalog.files import FILES, FileRows, Versions
from comporta.model.errors import ComportaError, DataError, DependentsError, UsageError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise, joined, mention
from comporta.model.uploads import file_name, folded, patterns_of
from comporta.tenant.access.audit import audited
from comporta.tenant.files.jobs import matching
from comporta.tenant.state import TenantState


def max_bytes() -> int:
    text = os.environ.get(LIMIT_VARIABLE, "500MB")
    with suppress(ValidationError):
        if (most := int(TypeAdapter(ByteSize).validate_python(text))) > 0:
            return most
    raise UsageError(_("{name} is {text}.", name=LIMIT_VARIABLE, text=text), _("Set it to a size, such as 500MB."))


def list_files(tenant: TenantState) -> FileList:
    versions = FileRows(tenant.catalog).all()
    readers = _readers(tenant, versions)
    files = [UploadedFile(**dict(versions[name]), flow_ids=readers[name]) for name in sorted(versions)]
    return FileList(max_bytes=max_bytes(), files=files)


def put(tenant: TenantState, name: str, chunks: Iterable[bytes], size: int | None, replace: bool) -> UploadedFile:
    """The bytes go under a new key, and only then does the catalog name that key."""
    from comporta.warehouse import files

    rows, key, most = FileRows(tenant.catalog), uuid.uuid4().hex, max_bytes()
    with audited(tenant, "put_file", f"file:{name}") as subjects:
        name = file_name(name)
        if size is not None:
            require_size(name, size, most)
        if not replace and (old := rows.find(name)):
            raise name_taken(old.name)
        with _tidying(tenant), tenant.work() as (holder, _runtime):
            rows.reserve(holder.name, key)
            size, sha256 = files.write(tenant.storage, key, _measured(name, chunks, size, most))
            now, user = datetime.now(UTC), tenant.actor.name if tenant.actor else None
            new = FileVersion(name=name, size=size, sha256=sha256, uploaded_when=now, uploaded_by=user, key=key)
            with holder.hold([FILES]):
                new = rows.put(holder.name, new, replace)
        subjects.append(f"sha256:{sha256}")
    return UploadedFile(**dict(new), flow_ids=_readers(tenant, {**rows.all(), folded(name): new})[folded(name)])


def _measured(name: str, chunks: Iterable[bytes], promised: int | None, most: int) -> Iterator[bytes]:
    size = 0
    for chunk in filter(None, chunks):
        require_size(name, size := size + len(chunk), most)
        yield chunk
    if promised not in (None, size):
        raise DataError(_("{name} did not arrive whole.", name=name), _("Nothing was changed. Upload it again."))
    require_size(name, size, most)


@contextmanager
def opened(tenant: TenantState, name: str) -> Iterator[tuple[FileVersion, Iterator[bytes]]]:
    """Today's version of a file, which can be read to its end even if it is replaced meanwhile."""
    from comporta.warehouse import files

    with tenant.work() as (holder, _runtime):
        [version] = FileRows(tenant.catalog).pin(holder.name, lambda versions: [_named(name, versions)])
        yield version, checked(files.read(tenant.storage, version), version)


def download(tenant: TenantState, name: str) -> Iterator[bytes]:
    with audited(tenant, "get_file", f"file:{name}"), opened(tenant, name) as (_version, chunks):
        yield from chunks


def remove(tenant: TenantState, name: str, force: bool) -> None:
    rows = FileRows(tenant.catalog)
    with (
        audited(tenant, "remove_file", f"file:{name}"),
        _tidying(tenant),
        tenant.work() as (holder, _runtime),
        holder.hold([FILES]),
    ):
        found = _named(name, versions := rows.all())
        if not force and (flows := _readers(tenant, versions)[found]):
            raise DependentsError(
                _(
                    "{name} is read by {refs}.",
                    name=versions[found].name,
                    refs=joined(", ", (mention("flow", id) for id in flows)),
                ),
                advise(
                    _("Change or remove those first, or remove it anyway with --force."),
                    _("Change or remove those first, or remove it anyway."),
                    "force",
                ),
            )
        rows.remove(found)


def _named(name: str, versions: Versions) -> str:
    if (found := folded(file_name(name))) not in versions:
        raise no_file(name, (each.name for each in versions.values()))
    return found


def _readers(tenant: TenantState, versions: Versions) -> dict[str, list[int]]:
    """The flows that may read each file, on any of their agents."""
    resources = tenant.resources()
    readers: dict[str, list[int]] = {name: [] for name in versions}
    for id, flow in resources.all(Flow).items():
        if nodes := [node for node in flow.nodes.processors if "Path" in node.options]:
            values = (resources.plain_values(flow, agent) for agent in resources.agents(id))
            patterns = {pattern for each in values for pattern in patterns_of(nodes, each)}
            for name in {name for pattern in patterns for name in matching(pattern, versions)}:
                readers[name].append(id)
    return readers


def delete_unneeded(tenant: TenantState) -> None:
    """Deletes the bytes that nobody can ask for: of versions that were replaced or removed, and of cut uploads."""
    from comporta.warehouse import files

    rows = FileRows(tenant.catalog)
    rows.drop_dead_pins()
    # Listed first: whatever is there by now has had its pin.
    if there := files.keys(tenant.storage):
        tenant.storage.confirm()
        files.delete(tenant.storage, there - rows.needed())


@contextmanager
def _tidying(tenant: TenantState) -> Iterator[None]:
    try:
        yield
    finally:
        # What stays now goes the next time.
        with suppress(ComportaError, OSError):
            delete_unneeded(tenant)
