"""Tables on S3 in a backup, where they lie as those of a folder do. A restore never goes back to a prefix in use."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyarrow import fs

from comporta.api.cancellation import Cancellation
from comporta.model.errors import ComportaError, RefusedError, UsageError, explain
from comporta.model.i18n import _
from comporta.tenant.backups.manifest import Manifest, damaged, digest_of
from comporta.tenant.tenants import warehouse_uri
from comporta.warehouse.format import NewerFormatError
from comporta.warehouse.snapshot import open_snapshot
from comporta.warehouse.storage import Storage, lost_file

LOCAL = "local"
_CHUNK = 4 << 20
_OF_A_TABLE = re.compile(r"\d+/(_delta_log/|_changes/)?[\w-][\w.-]*\.(parquet|json|bin)")


def listed(storage: Storage) -> list[str]:
    """The tables' files, by their paths under the prefix. None of these is ever changed in place."""
    storage.confirm()
    with storage.reaching():
        found = storage.filesystem.get_file_info(fs.FileSelector(storage.root, recursive=True))
    names = (each.path.removeprefix(f"{storage.root}/") for each in found if each.is_file)
    return list(filter(_OF_A_TABLE.fullmatch, names))


def download(storage: Storage, names: list[str], target: Path, cancellation: Cancellation) -> None:
    """The tables are no longer held, so a vacuum may take files. That matters only if their rows then are lost."""
    copy = Storage.local(target)

    def fetch(name: str) -> None:
        cancellation.check()
        with suppress(FileNotFoundError), storage.filesystem.open_input_stream(f"{storage.root}/{name}") as source:
            while chunk := source.read(_CHUNK):
                with _writing(target / name), (target / name).open("ab") as file:
                    file.write(chunk)

    for folder in {(target / name).parent for name in names}:
        folder.mkdir(parents=True, exist_ok=True)
    storage.each(fetch, names)
    entries = filter(None, (re.fullmatch(r"(\d+)/_delta_log/(\d{20})\.json", name) for name in sorted(names)))
    for table, version in {int(entry[1]): int(entry[2]) for entry in entries}.items():
        if not _is_whole(copy, table, version):
            raise RefusedError(
                _("files of {uri} went missing before they were copied.", uri=storage.table_uri(table)),
                _("Back up again. If that takes longer than the table's grace, raise the grace."),
            )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """A full disk is no fault of the store's."""
    try:
        yield
    except OSError as error:
        raise explain(OSError(error.errno, error.strerror, path)) from None


def _is_whole(copy: Storage, table: int, version: int) -> bool:
    try:
        snapshot = open_snapshot(copy, table)
    except NewerFormatError:
        raise
    except ComportaError:
        return False
    return snapshot.version == version and not lost_file(copy.filesystem, snapshot.rows.files)


def destinations(manifest: Manifest, given: list[str]) -> dict[int, str | None]:
    """Each tenant's new warehouse; None is the site's folder."""
    chosen: dict[int, str | None] = {}
    for text in sorted(given, key=lambda text: text != LOCAL):
        id, _equals, place = text.partition("=") if re.match(r"[0-9]+=", text) else ("", "", text)
        uri = None if place == LOCAL else warehouse_uri(place)
        tenants = [int(id)] if id else manifest.tenants
        if not set(tenants) <= set(manifest.tenants) or (uri and len(tenants) > 1):
            raise UsageError(
                _("the backup's tenants are {ids}.", ids=", ".join(map(str, manifest.tenants))),
                _("Name one for each prefix: --warehouse {id}=s3://bucket/prefix", id=manifest.tenants[0]),
            )
        chosen |= dict.fromkeys(tenants, uri)
    for tenant, old in manifest.warehouses.items():
        if tenant not in chosen:
            raise UsageError(
                _("the tables of tenant {id} were in {uri}, which its site may still write to.", id=tenant, uri=old),
                _(
                    "Give them an empty prefix, with --warehouse {id}=s3://bucket/prefix, or --warehouse local.",
                    id=tenant,
                ),
            )
    return {tenant: chosen.get(tenant) for tenant in manifest.tenants}


def give_up(storage: Storage) -> None:
    """Leave a prefix that a restore had claimed empty again, if the store lets it."""
    with suppress(OSError):
        storage.filesystem.delete_dir_contents(storage.root)


def upload(source: Path, digests: dict[str, str], storage: Storage, cancellation: Cancellation) -> None:
    def send(name: str) -> None:
        cancellation.check()
        if not (source / name).is_file() or digest_of(source / name) != digests[name]:
            raise damaged(source / name)
        with (source / name).open("rb") as file, storage.filesystem.open_output_stream(f"{storage.root}/{name}") as to:
            shutil.copyfileobj(file, to, _CHUNK)

    storage.each(send, digests)
