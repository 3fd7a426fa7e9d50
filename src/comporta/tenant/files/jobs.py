"""Which uploaded files a job gets, and their copies."""

from collections.abc import Collection
from pathlib import Path

from comporta.api.cancellation import Cancellation
from comporta.api.uploads import FileVersion, checked, no_file, save
from comporta.catalog.files import FileRows, Versions
from comporta.formats.patterns import chosen
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.uploads import SCHEME, folded
from comporta.tenant.state import TenantState


def matching(pattern: str, versions: Versions) -> list[str]:
    """The folded names that a pattern means, in order. A file that has this very name is no pattern."""
    return [name] if (name := folded(pattern)) in versions else chosen(versions, name)


def pin_matches(tenant: TenantState, holder: str, pattern: str, granted: Collection[str] | None) -> list[FileVersion]:
    """The files that a pattern means, each at one version for as long as the holder lives.

    `granted` are the patterns that a remote agent's job names, to which it is held.
    """

    def choose(versions: Versions) -> list[str]:
        found = matching(pattern, versions)
        allowed = set(versions) if granted is None else {x for each in granted for x in matching(each, versions)}
        if not allowed.issuperset(found):
            raise NotAllowedError(
                _("the flow does not name {path}, so its agent may not read it.", path=SCHEME + pattern),
                _("Write upload:// in the node's Path itself, and leave only the name to a variable."),
            )
        if not found:
            raise no_file(pattern, (versions[name].name for name in allowed))
        return found

    return FileRows(tenant.catalog).pin(holder, choose)


def copy_upload(tenant: TenantState, version: FileVersion, path: Path, cancellation: Cancellation) -> None:
    from comporta.warehouse import files

    save(checked(files.read(tenant.storage, version), version), path, cancellation)
