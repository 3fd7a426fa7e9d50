"""A backup: the catalog, every table and every uploaded file as they were at one moment, while work goes on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

from comporta.agent.config import opened_to_jobs
from comporta.api.cancellation import Cancellation
from comporta.api.runs import Progress, Watch
from comporta.catalog.backups import as_of_now, copy_rows
from comporta.catalog.database import Database
from comporta.catalog.files import FILES, FileRows
from comporta.catalog.leases import RESOURCES
from comporta.catalog.schema.core import tenants as tenant_rows
from comporta.catalog.secrets.cipher import write_private
from comporta.catalog.site import AGENT_FOLDER, ID_FILE, KEY_FILE, SQLITE_FILE
from comporta.model.disk import writing_to
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.privacy import keep_private
from comporta.model.values import Value
from comporta.sandbox.folders import BACKUPS_FILE
from comporta.tenant.backups import buckets
from comporta.tenant.backups.manifest import CATALOG_FORMAT, FORMAT, Manifest, digest_of, files_in, write_manifest
from comporta.tenant.files.jobs import copy_upload
from comporta.tenant.tenants import TenantStates
from comporta.warehouse.files import make_folder


class Taken(Value):
    path: str
    taken_when: datetime
    tenants: list[int]
    files: int
    bytes: int
    has_key: bool
    """The key to the secrets is in it."""


def back_up(tenants: TenantStates, target: Path, watch: Watch) -> Taken:
    site, target = tenants.site, target.resolve()
    _keep_from_jobs(target, site.folder)
    with _new_folder(target, site.folder):
        keep_private(target, files=[SQLITE_FILE])
        # First: a record of pushes that is ahead of the catalog would hide edits from the next push.
        for file in (site.folder / ID_FILE, site.folder / "workspace.json", *site.folder.glob("sync*.json")):
            shutil.copyfile(file, target / file.name)
        while (moment := _capture(tenants, target, watch)) is None:
            watch.cancellation.check()
        if has_key := (site.folder / KEY_FILE).exists():
            write_private(target / KEY_FILE, (site.folder / KEY_FILE).read_bytes())
        digests = {}
        for file in (files := files_in(target)):
            watch.cancellation.check()
            digests[file.relative_to(target).as_posix()] = digest_of(file)
        at, ids = moment
        uris = {id: about.warehouse for id, about in site.tenants().items() if id in ids and about.warehouse}
        manifest = Manifest(
            format=FORMAT,
            catalog_format=CATALOG_FORMAT,
            comporta=version("comporta"),
            taken_when=at,
            tenants=ids,
            warehouses=uris,
            files=digests,
        )
        write_manifest(target, manifest)
        keep_private(target)
    size = sum(file.stat().st_size for file in files)
    return Taken(path=str(target), taken_when=at, tenants=ids, files=len(files), bytes=size, has_key=has_key)


def _capture(tenants: TenantStates, target: Path, watch: Watch) -> tuple[datetime, list[int]] | None:
    """None if a tenant was added meanwhile.

    A table that is older than the catalog is as wrong as one that is newer: the runs on record would vouch for
    rows that it lacks. So all are held at once, but only for as long as it takes to link their files or, on S3,
    to list them.
    """
    found, pins, lists, uploads = tenants.all(), {}, {}, {}
    with ExitStack() as work:
        holders = {id: work.enter_context(each.work(watch.cancellation))[0] for id, each in found.items()}
        with ExitStack() as held:
            for id, tenant in found.items():
                # No commit, vacuum or push happens while these are held. Runs go on reading their sources.
                held.enter_context(holders[id].hold([RESOURCES], watch.waiting))
                tables = [ref for ref in tenant.catalog.resources.ever_used() if ref.kind == "table"]
                held.enter_context(holders[id].hold(tables, watch.waiting))
            for id, tenant in found.items():
                held.enter_context(holders[id].hold([FILES], watch.waiting))
                uploads[id] = FileRows(tenant.catalog).pin(holders[id].name, list)
            watch.progress(Progress(step="writing"))
            at, catalog = datetime.now(UTC), work.enter_context(as_of_now(tenants.site.database))
            if set(catalog.scalars(sa.select(tenant_rows.c.id))) != set(found):
                return None
            for id, tenant in found.items():
                if not tenant.storage.is_local:
                    lists[id] = buckets.listed(tenant.storage)
                    continue
                work.callback(tenant.storage.clear_staging, holders[id].name)
                pins[id] = Path(tenant.storage.staging(holders[id].name).path)
                for table in (each for each in tenant.warehouse_folder.iterdir() if each.name.isdigit()):
                    _mirror(table, pins[id] / table.name, watch.cancellation)
            for holder in holders.values():
                holder.confirm()
        with closing(Database(target / SQLITE_FILE)) as copy, copy.write() as connection:
            copy_rows(catalog, connection)
        catalog.rollback()
        for id, pinned in pins.items():
            _mirror(pinned, target / "warehouse" / str(id), watch.cancellation)
        for id, names in lists.items():
            buckets.download(found[id].storage, names, target / "warehouse" / str(id), watch.cancellation)
        for id, versions in uploads.items():
            for each in versions:
                path = make_folder(target / "warehouse" / str(id)) / each.key
                copy_upload(found[id], each, path, watch.cancellation)
    return at, list(found)


def _mirror(source: Path, target: Path, cancellation: Cancellation) -> None:
    """A table's files are never changed in place, so a link is as good as a copy."""
    for file in files_in(source):
        cancellation.check()
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(file, copy)
        except OSError:
            shutil.copyfile(file, copy)


def _keep_from_jobs(target: Path, site: Path) -> None:
    """A job that is running has its folders for good. Later ones look for backups, and read the list of them."""
    for folder in opened_to_jobs(site / AGENT_FOLDER) if not target.is_relative_to(site.resolve()) else ():
        if target.is_relative_to(folder.resolve()):
            raise RefusedError(
                _("the server's jobs can read {folder}, and would find the backup's key there.", folder=folder),
                _("Name a folder elsewhere."),
            )
    with writing_to(site), (site / BACKUPS_FILE).open("a", encoding="utf-8") as listed:
        print(target, file=listed)


@contextmanager
def _new_folder(target: Path, site: Path) -> Iterator[None]:
    """Makes a folder that only its owner reads. A failure leaves it as it was found."""
    if target.is_relative_to(site.resolve()):
        raise RefusedError(_("{path} is inside what it would back up.", path=target), _("Name a folder elsewhere."))
    if (existed := target.exists()) and (not target.is_dir() or any(target.iterdir())):
        raise RefusedError(_("{path} is not an empty folder.", path=target), _("Give each backup a new folder."))
    target.mkdir(0o700, parents=True, exist_ok=existed)
    # Some network shares have no modes.
    with suppress(OSError):
        target.chmod(0o700)
    # It holds the key, and a workspace is kept in git.
    (target / ".gitignore").write_bytes(b"*\n")
    try:
        with writing_to(target, site):
            yield
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        if existed:
            target.mkdir(exist_ok=True)
        raise
