"""Joins a workspace's folder to its tenant, embedded or on a server, and makes new workspaces."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from comporta.api.executors import ExecutorName
from comporta.api.tenant import Tenant
from comporta.model.errors import RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.zones import known_zone
from comporta.workspace.copies import Checkout, base_of
from comporta.workspace.files import read_files
from comporta.workspace.folder import WorkspaceFolder, write_whole

if TYPE_CHECKING:
    from comporta.catalog.site import Site
    from comporta.tenant.embedded import EmbeddedTenant

SERVER_VARIABLE = "COMPORTA_SERVER"


def server_of(folder: WorkspaceFolder | None, given: str | None) -> str | None:
    return given or os.environ.get(SERVER_VARIABLE) or (folder.server if folder else None)


def open_site(folder: WorkspaceFolder) -> "Site":
    from comporta.catalog.site import Site
    from comporta.tenant.tenants import no_tenant

    if folder.server:
        raise UsageError(
            _("the tenant of this workspace is on {server}.", server=folder.server),
            _("Run this command on that server, in the workspace that it serves."),
        )
    if not Site.is_in(folder.private):
        raise no_tenant(folder.private, folder.tenant)
    return Site(folder.private)


def embedded_tenant(folder: WorkspaceFolder) -> "EmbeddedTenant":
    from comporta.tenant.embedded import EmbeddedTenant
    from comporta.tenant.runs.recovery import close_known_runs
    from comporta.tenant.tenants import TenantStates

    site = open_site(folder)
    try:
        tenant = TenantStates(site, folder.root).get(folder.tenant)
        close_known_runs(tenant)
    except BaseException:
        site.close()
        raise
    return EmbeddedTenant(tenant)


def _open_tenant(folder: WorkspaceFolder, server: str | None = None) -> Tenant:
    if not (url := server or folder.server):
        return embedded_tenant(folder)
    from comporta.client.tenant import RemoteTenant

    return RemoteTenant.at(url, folder.tenant)


@contextmanager
def open_checkout(start: Path, server: str | None = None) -> Iterator[Checkout]:
    folder = WorkspaceFolder.find(start)
    with closing(_open_tenant(folder, server_of(folder, server))) as tenant:
        yield Checkout(folder.facing(tenant.identity), tenant)


def init_workspace(
    root: Path,
    tenant_id: int,
    timezone: str | None,
    server: str | None = None,
    catalog: str | None = None,
    warehouse: str | None = None,
    executor: ExecutorName | None = None,
) -> tuple[WorkspaceFolder, str]:
    """Makes a workspace, keeping any files and tenant that are there, and returns it with its time zone."""
    existing = WorkspaceFolder.at(root.resolve())
    folder = existing or WorkspaceFolder(root.resolve(), tenant_id)
    folder = replace(folder, tenant=tenant_id, server=server or folder.server)
    files = read_files(folder)
    owners = {existing.tenant} if existing else {file.tenant for file in files if file.tenant}
    if owners and tenant_id not in owners:
        raise RefusedError(
            _("{path} belongs to tenant {id}.", path=folder.root, id=min(owners)),
            _("Use that id, or another folder."),
        )
    if folder.server and catalog:
        raise UsageError(_("a workspace on a server has no catalog of its own."), _("Leave out --catalog."))
    if folder.server and (warehouse or executor):
        raise UsageError(
            _("a tenant's warehouse and executor are set on its server."), _("Leave out --warehouse and --executor.")
        )
    if folder.server and existing and not existing.server:
        raise RefusedError(
            _("{path} holds an embedded tenant, whose tables would be left behind.", path=folder.root),
            _("Use another folder, or give --server to each command."),
        )
    founded = not folder.server and _found_tenant(folder, timezone, catalog, warehouse, executor)
    with closing(_open_tenant(folder)) as tenant:
        if timezone and timezone != tenant.timezone:
            raise RefusedError(
                _("the tenant's time zone is already {zone}.", zone=tenant.timezone),
                _("Its windows and cursors were cut in that zone, so it cannot change."),
            )
        write_whole(folder.private / ".gitignore", b"*\n")
        folder = replace(folder, identity=folder.identity or tenant.identity).facing(tenant.identity)
        if founded:
            _first_agent(Checkout(folder, tenant), has_file=Ref("agent", 1) in {file.ref for file in files})
        folder.establish()
        return folder, tenant.timezone


def _found_tenant(
    folder: WorkspaceFolder,
    timezone: str | None,
    catalog: str | None,
    warehouse: str | None,
    executor: ExecutorName | None,
) -> bool:
    """Makes the embedded tenant, and returns False if it was there already."""
    from comporta.catalog.site import Site, TenantRow
    from comporta.tenant.tenants import TenantStates, warehouse_uri

    warehouse = warehouse_uri(warehouse)
    about = TenantRow(folder.tenant, folder.root.name, known_zone(timezone), True, warehouse, executor or "threads")
    write_whole(folder.private / ".gitignore", b"*\n")
    with closing(Site(folder.private, catalog)) as site:
        known = site.tenants().get(about.id)
        if known and warehouse not in (None, known.warehouse):
            raise RefusedError(
                _("the tenant's warehouse is already {place}.", place=known.warehouse or folder.private / "warehouse"),
                _("To move it, run 'comporta backup', then 'comporta restore --warehouse URI'."),
            )
        if known and executor not in (None, known.executor):
            raise RefusedError(
                _("the tenant's executor is already {name}.", name=known.executor),
                _("Change it with: comporta tenants set --executor {name}", name=executor),
            )
        return TenantStates(site, folder.root).found(known or about)


def _first_agent(checkout: Checkout, has_file: bool) -> None:
    from comporta.workspace.pull import pull

    [agent] = checkout.tenant.resources()
    # A clone's own file for the agent then counts as an edit of this one.
    checkout.folder.remember({agent.ref: base_of(agent, None, None)})
    if not has_file:
        pull(checkout, [agent.ref])
