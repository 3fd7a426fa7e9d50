"""Joins a workspace's folder to its embedded tenant, making both if asked."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zoneinfo import available_timezones

from comporta.model.errors import RefusedError, UsageError, suggestion
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.tenant.embedded import EmbeddedTenant
from comporta.workspace.copies import Checkout, base_of
from comporta.workspace.files import read_files
from comporta.workspace.folder import WorkspaceFolder, write_whole


def embedded_tenant(folder: WorkspaceFolder, timezone: str | None = None) -> EmbeddedTenant:
    return EmbeddedTenant(folder.private, folder.root, folder.tenant, timezone)


@contextmanager
def open_checkout(start: Path) -> Iterator[Checkout]:
    folder = WorkspaceFolder.find(start)
    with closing(embedded_tenant(folder)) as tenant:
        yield Checkout(folder, tenant)


def init_workspace(root: Path, tenant_id: int, timezone: str | None) -> tuple[WorkspaceFolder, str]:
    """Gives the tenant's time zone too. Files that are there stay as they are, and so does a tenant."""
    zone = _known_zone(timezone)
    folder = WorkspaceFolder(root.resolve(), tenant_id)
    files = read_files(folder)
    existing = WorkspaceFolder.at(folder.root)
    owners = {existing.tenant} if existing else {file.tenant for file in files if file.tenant}
    if owners and tenant_id not in owners:
        raise RefusedError(
            _("{path} belongs to tenant {id}.", path=folder.root, id=min(owners)),
            _("Use that id, or another folder."),
        )
    write_whole(folder.private / ".gitignore", b"*\n")
    with closing(embedded_tenant(folder, zone)) as tenant:
        if timezone and timezone != tenant.timezone:
            raise RefusedError(
                _("the tenant's time zone is already {zone}.", zone=tenant.timezone),
                _("Its windows and cursors were cut in that zone, so it cannot change."),
            )
        if not tenant.resources():
            _first_agent(Checkout(folder, tenant), has_file=Ref("agent", 1) in {file.ref for file in files})
        folder.establish()
        return folder, tenant.timezone


def _first_agent(checkout: Checkout, has_file: bool) -> None:
    from comporta.workspace.pulling import pull

    agent = checkout.tenant.create("agent", {"nome": "local", "ativo": True}, above=0)
    # A clone's own file for the agent then counts as an edit of this one.
    checkout.folder.remember({agent.ref: base_of(agent, None, None)})
    if not has_file:
        pull(checkout, [agent.ref])


def _known_zone(name: str | None) -> str:
    from tzlocal import get_localzone_name

    try:
        zone = name or get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
        raise UsageError(
            _("this machine's time zone cannot be told."), _("Name one, as in --timezone America/Sao_Paulo.")
        ) from None
    known = available_timezones() - {"localtime", "Factory"}
    if zone not in known:
        raise UsageError(
            _("there is no time zone {name}.", name=zone) + suggestion(zone, known),
            _("Name one, as in --timezone America/Sao_Paulo."),
        )
    return zone
