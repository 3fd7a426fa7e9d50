"""Makes a site from a backup, with either kind of catalog."""

import json
import os
import shutil
import uuid
from contextlib import closing
from datetime import datetime
from pathlib import Path

from comporta.api.cancellation import Cancellation
from comporta.catalog.cipher import write_private
from comporta.catalog.copying import as_of_now, copy_rows, is_empty
from comporta.catalog.database import Database
from comporta.catalog.site import EPOCH_FILE, ID_FILE, KEY_FILE, SQLITE_FILE, URL_FILE, URL_VARIABLE, Site
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.values import Value
from comporta.tenant.backups.manifest import Manifest, damaged, digest_of, put_on_disk, read_manifest
from comporta.tenant.closing import close_killed_runs
from comporta.tenant.estate import Estate
from comporta.tenant.estates import Estates


class Restored(Value):
    path: str
    taken_at: datetime
    tenants: list[int]
    catalog: str
    queued_runs: int
    """A server starts these."""
    closed_runs: int
    """Were open, and cannot be started again."""
    secrets_readable: bool


def restore(backup: Path, folder: Path, url: str | None, cancellation: Cancellation) -> Restored:
    """`folder` appears whole, or not at all."""
    manifest = read_manifest(backup)
    if folder.parent.is_file():
        raise RefusedError(_("{path} is not a folder.", path=folder.parent), _("Name a folder elsewhere."))
    if folder.exists():
        raise RefusedError(
            _("{path} is there already, and a restore replaces nothing.", path=folder),
            _("Restore into another folder, or move that one away first."),
        )
    draft = folder.with_name(f"{folder.name}-restoring-{uuid.uuid4().hex[:8]}")
    place = url or os.environ.get(URL_VARIABLE)
    if place:
        # Before the files, which may take hours.
        with closing(Database(place)) as database, database.read() as connection:
            _require_empty(database, is_empty(connection))
    draft.mkdir(parents=True)
    try:
        _copy_files(backup, manifest, draft, cancellation)
        write_private(draft / EPOCH_FILE, uuid.uuid4().hex[:8].encode())
        if url:
            write_private(draft / URL_FILE, url.encode())
        # Opening it brings an older release's catalog up to date.
        with closing(Database(draft / SQLITE_FILE)) as source:
            if place:
                _move_catalog(source, place)
        if place:
            (draft / SQLITE_FILE).unlink()
        draft.rename(folder)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    put_on_disk(folder)
    with closing(Site(folder)) as site:
        _keep_own_record(site)
        return _settle(Estates(site, folder.parent), manifest)


def _keep_own_record(site: Site) -> None:
    """The served workspace's record of its pushes is of the backup's moment too, so it still holds."""
    if (file := site.folder / "workspace.json").exists():
        settings = json.loads(file.read_bytes())
        file.write_text(json.dumps(settings | {"identity": site.identity_of(settings["tenantId"])}), encoding="utf-8")


def _copy_files(backup: Path, manifest: Manifest, draft: Path, cancellation: Cancellation) -> None:
    """Never links: the backup must outlive whatever befalls the site."""
    for name in sorted({ID_FILE, SQLITE_FILE, *manifest.files}):
        cancellation.check()
        if not (backup / name).is_file():
            raise damaged(backup / name)
        (copy := draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(backup / name, copy)
        if digest_of(copy) != manifest.files.get(name):
            raise damaged(backup / name)
        if name == KEY_FILE:
            copy.chmod(0o600)
    put_on_disk(*(draft / name for name in manifest.files))


def _move_catalog(source: Database, url: str) -> None:
    with closing(Database(url)) as database, as_of_now(source) as rows, database.write() as connection:
        _require_empty(database, is_empty(connection))
        copy_rows(rows, connection)


def _require_empty(database: Database, empty: bool) -> None:
    if not empty:
        raise RefusedError(
            _("the catalog {name} is in use, and a restore replaces nothing.", name=database.name),
            _("Create an empty database for it."),
        )


def _settle(estates: Estates, manifest: Manifest) -> Restored:
    """The runs that were open are now those of a process that was killed."""
    found = estates.all().values()
    were_open = sum(len(estate.catalog.runs.line_up()) for estate in found)
    for estate in found:
        close_killed_runs(estate)
    queued = sum(len(estate.catalog.runs.line_up()) for estate in found)
    return Restored(
        path=str(estates.home),
        taken_at=manifest.taken_at,
        tenants=manifest.tenants,
        catalog=estates.site.database.name,
        queued_runs=queued,
        closed_runs=were_open - queued,
        secrets_readable=all(map(_secrets_open, found)),
    )


def _secrets_open(estate: Estate) -> bool:
    try:
        for ref in estate.stored():
            if ref.kind in ("credential", "variables"):
                estate.catalog.resources.secrets(ref)
    except ComportaError:
        return False
    return True
