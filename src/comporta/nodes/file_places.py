"""Where the files of a node are, and how they come to be plain files on this machine."""

from __future__ import annotations

import glob
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from comporta.model.errors import DataError, SourceError
from comporta.model.i18n import _, later
from comporta.model.messages import advise
from comporta.model.shape import Name, Shape
from comporta.model.variables import Landing, Placeholder, Rendering, in_text, substitute
from comporta.nodes.hints import hint
from comporta.nodes.kind import NodeContext

if TYPE_CHECKING:
    from comporta.formats.paths import File


class Place(NamedTuple):
    fetch: str
    """As `module:function`. Given the Path, the Credential, the context and a new folder, it gives the files."""
    credential: str | None = None
    """The type of credential that it takes."""
    needs_credential: bool = False


PLACES: dict[str, Place] = {
    "https": Place("comporta.nodes.file_servers:web_files", "https"),
    "http": Place("comporta.nodes.file_servers:web_files", "https"),
    "sftp": Place("comporta.nodes.file_servers:sftp_files", "sftp", needs_credential=True),
    "s3": Place("comporta.nodes.file_servers:s3_files", "s3"),
    "upload": Place("comporta.nodes.uploads:upload_files"),
}
"""By the scheme that a Path starts with."""
CREDENTIAL_TYPES = list(dict.fromkeys(each.credential for each in PLACES.values() if each.credential))


class PlaceOptions(Shape):
    Credential: Name | None = Field(
        None,
        description=later("The key of a credential of type https, sftp or s3, for a Path on such a server."),
        examples=["arquivos"],
        json_schema_extra={**hint("credential"), "x-credential-types": [*CREDENTIAL_TYPES]},
    )
    Members: Name | None = Field(
        None,
        description=later("Which files of a zip to read, as a pattern. By default, all that this node can read."),
        examples=["2026/**/*.xml"],
    )


def scheme_of(path: str) -> str | None:
    """None for a path on a disk, whose drive has only one letter."""
    found = re.match(r"\s*([A-Za-z][A-Za-z0-9]+)://", path)
    return found[1].lower() if found else None


def place_of(path: str, credential: str | None) -> Place | None:
    """None for a path on a disk. Raises for an unknown scheme, and for a credential that is lacking or unused."""
    scheme, schemes = scheme_of(path), ", ".join(f"{each}://" for each in PLACES)
    if scheme and scheme not in PLACES:
        raise SourceError(
            _("files cannot be read from {scheme}://.", scheme=scheme),
            _("Path is a file on this machine, or starts with one of {schemes}", schemes=schemes),
        )
    place = PLACES.get(scheme or "")
    if credential and not (place and place.credential):
        raise SourceError(
            _("Credential is set, but Path is not on a server."),
            _("Start Path with https://, sftp:// or s3://, or take Credential out."),
        )
    if place and place.needs_credential and not credential:
        raise SourceError(
            _("a Path that starts with {scheme}:// needs a Credential.", scheme=scheme),
            advise(_("Make one with: comporta new credential"), _("Choose another, or make one."), "credentials"),
        )
    return place


@contextmanager
def local_files(
    path: str, options: PlaceOptions, endings: tuple[str, ...], context: NodeContext
) -> Iterator[list[File]]:
    """The files that `path` names, unpacked. `endings` are those that the node reads, which choose among a zip's."""
    from comporta.formats.archives import unpacked

    with (
        _found(path, options.Credential, context) as found,
        unpacked(found, endings, context.runtime, context, options.Members) as files,
    ):
        yield files


@contextmanager
def _found(path: str, credential: str | None, context: NodeContext) -> Iterator[list[File]]:
    from comporta.formats.paths import matching_files

    if (place := place_of(path, credential)) is None:
        yield matching_files(path, context.home, context.runtime.reach)
        return
    (folder := context.runtime.scratch / uuid.uuid4().hex).mkdir(parents=True)
    try:
        yield resolve_name(place.fetch)(path.strip(), credential, context, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _in_path(text: str, rendering: Rendering) -> str:
    """In a URL a value stays text, unless the URL starts with it."""
    from comporta.model.web_landings import Scope, in_url

    def escape(place: Placeholder, printed: str) -> str:
        if not text[: place.start].strip():
            return printed
        if ".." in printed.split("/") or (not printed and _is_a_step(text, place)):
            cause = _('{name} is "{value}", which cannot be a step of a URL\'s path.', name=place.name, value=printed)
            raise DataError(
                cause, _("Correct the value, or write {raw} if that is meant.", raw=f"{{{place.name}:raw}}")
            )
        return glob.escape(printed)

    scheme = scheme_of(filled := in_text(text, rendering))
    if scheme in ("http", "https"):
        return in_url(text, Scope(rendering.values, zones=rendering.zones))
    return substitute(text, Rendering(rendering.values, rendering.zones), escape) if scheme else filled


def _is_a_step(text: str, place: Placeholder) -> bool:
    return text[place.start - 1] == "/" and text[place.end : place.end + 1] in "/"


PLACE_LANDINGS: dict[str, Landing] = {"Path": _in_path}
