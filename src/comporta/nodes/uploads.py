"""Brings the tenant's uploaded files to the machine that runs a node."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from comporta.model.i18n import _, number
from comporta.model.uploads import SCHEME
from comporta.nodes.kind import NodeContext

if TYPE_CHECKING:
    from comporta.api.uploads import FileVersion
    from comporta.formats.paths import File

_ENDINGS = re.compile(r"(\.[A-Za-z0-9]{1,10}){0,2}$")


def upload_files(path: str, _credential: str | None, context: NodeContext, folder: Path) -> list[File]:
    """Copies of the files that `upload://NAME` means, in the order of their names."""
    from comporta.formats.paths import File

    files = []
    for version in context.find_uploads(path[len(SCHEME) :]):
        # Of the name, only the ending reaches the disk, since it tells the format.
        copy = folder / (version.key + next(_ENDINGS.finditer(version.name))[0])
        context.copy_upload(version, copy)
        context.log(_described(version, context))
        files.append(File(copy, version.name))
    return files


def _described(version: FileVersion, context: NodeContext) -> str:
    return _(
        "{path}: the version of {time}, with {size} bytes and the SHA-256 {hash}.",
        path=SCHEME + version.name,
        time=f"{version.uploaded_when.astimezone(context.zone):%Y-%m-%d %H:%M:%S}",
        size=number(version.size),
        hash=version.sha256,
    )
