"""The list of a backup's files. It is written last, so a folder that has one is a whole backup."""

import hashlib
import json
import os
from datetime import datetime
from pathlib import Path, PureWindowsPath

from comporta.catalog.database import REVISION
from comporta.model.errors import ComportaError, NotFoundError, RefusedError
from comporta.model.i18n import _
from comporta.model.values import Value
from comporta.warehouse.storage import Storage

FILE, FORMAT, CATALOG_FORMAT = "manifest.json", 1, int(REVISION)


class Manifest(Value):
    format: int
    catalog_format: int
    """Here too, so that a newer one is refused before any file is copied."""
    comporta: str
    """The version that wrote it."""
    taken_when: datetime
    tenants: list[int]
    warehouses: dict[int, str] = {}
    """Of the tenants whose tables were on S3."""
    files: dict[str, str]
    """The SHA-256 of each, by its path in the backup."""


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path) -> list[Path]:
    """A folder that cannot be listed is an error, and not an empty one."""

    def fail(error: OSError) -> None:
        raise error

    return sorted(Path(root, name) for root, _folders, names in os.walk(folder, onerror=fail) for name in names)


def put_on_disk(*paths: Path) -> None:
    Storage.local(paths[0]).sync(map(str, dict.fromkeys([*paths, *(path.parent for path in paths)])))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{FILE}.tmp"
    draft.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    put_on_disk(draft, *(folder / name for name in manifest.files))
    put_on_disk(draft.replace(folder / FILE))


def read_manifest(folder: Path) -> Manifest:
    if not folder.is_dir():
        raise NotFoundError(_("there is no folder {path}.", path=folder), _("Name one that 'comporta backup' wrote."))
    if not (folder / FILE).is_file():
        raise RefusedError(
            _("{path} is no backup, or one that was not finished: it has no {name}.", path=folder, name=FILE),
            _("Use another backup."),
        )
    try:
        found = json.loads((folder / FILE).read_bytes())
        if found["format"] > FORMAT or found["catalogFormat"] > CATALOG_FORMAT:
            raise RefusedError(
                _("{path} was written by a newer Comporta.", path=folder),
                _("Nothing was restored. Restore it with Comporta {version} or later.", version=found["comporta"]),
            )
        manifest = Manifest.model_validate(found)
    except (ValueError, KeyError, TypeError):
        raise damaged(folder / FILE) from None
    if any(path.anchor or ".." in path.parts for path in map(PureWindowsPath, manifest.files)):
        raise damaged(folder / FILE)
    return manifest


def damaged(path: Path) -> ComportaError:
    return RefusedError(_("{path} is missing or damaged.", path=path), _("Nothing was restored. Use another backup."))
