"""Compares each resource's file with the tenant's version of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from comporta.api.resources import Stored
from comporta.api.tenant import Tenant
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.refs import FOLDERS, Ref
from comporta.model.resource_set import ResourceSet, not_found
from comporta.model.typed_secrets import references, stands_for
from comporta.model.values import digest
from comporta.workspace.files import NEWER, ResourceFile, read_files
from comporta.workspace.folder import Base, WorkspaceFolder, file_digest

State = Literal["unchanged", "new", "modified", "behind", "conflict", "missing", "removed", "invalid"]


@dataclass(frozen=True)
class Copy:
    ref: Ref | None
    file: ResourceFile | None
    stored: Stored | None
    base: Base | None
    hidden: bool = False
    """Whether the tenant has it as another user's draft."""

    @property
    def path(self) -> str | None:
        return self.file.path if self.file else None

    @property
    def edited(self) -> bool:
        """Whether the file has changed since its last push or pull."""
        file = self.file
        return file is not None and (bool(file.issues) or not (self.base and file.matches(self.base.body_digest)))

    @property
    def unpushed(self) -> bool:
        """Whether writing over the file would lose an edit."""
        return self.edited and self.state != "unchanged"

    @property
    def state(self) -> State:
        if self.file is None:
            return "missing"
        if self.file.issues:
            return "invalid"
        if self.hidden and self.base:
            return "modified" if self.edited else "unchanged"
        if self.stored is None:
            return "removed" if self.base else "new"
        if self.file.matches(digest(self.stored.body)):
            return "unchanged"
        if not self.edited:
            # The file may have another tenant's references, or the text that an upgrade took out of the stored body.
            return "unchanged" if self.base and self.base.version == self.stored.version and self._alike else "behind"
        if self.base is None and self._alike:
            return "modified"
        return "modified" if self.base and self.base.version == self.stored.version else "conflict"

    @property
    def _alike(self) -> bool:
        """Whether the file equals the tenant's body, apart from secrets that the tenant holds as references."""
        if not (self.file and self.stored and references(self.stored.body)):
            return False
        return stands_for(self.stored.body, self.file.content[0])


@dataclass(frozen=True)
class Checkout:
    """A workspace's folder with its tenant."""

    folder: WorkspaceFolder
    tenant: Tenant

    def stored(self) -> dict[Ref, Stored]:
        return {each.ref: each for each in self.tenant.resources()}

    def pushed(self) -> ResourceSet:
        return ResourceSet({each.ref: each.body for each in self.tenant.resources()})

    def copies(self) -> list[Copy]:
        files, stored, bases = read_files(self.folder), self.stored(), self.folder.bases()
        found = [Copy(None, file, None, None) for file in files if file.ref is None]
        present = {file.ref for file in files}
        unlisted = any(ref and ref.kind == "flow" for ref in present - stored.keys())
        hidden = {Ref("flow", id) for id in self.tenant.desks.hidden_flows()} if unlisted else set()
        found += [
            Copy(ref, file, stored.get(ref), bases.get(ref), ref in hidden) for file in files if (ref := file.ref)
        ]
        found += [Copy(ref, None, each, bases.get(ref)) for ref, each in stored.items() if ref not in present]
        return sorted(
            found, key=lambda copy: (list(FOLDERS).index(copy.ref.kind), copy.ref.id) if copy.ref else (-1, 0)
        )

    def copy(self, ref: Ref) -> Copy:
        copies = self.copies()
        # A new file that cannot be read has only its name to go by.
        named = (
            copy
            for copy in copies
            if not copy.ref and re.match(rf"{FOLDERS[ref.kind]}/.*--{ref.id}\.", copy.path or "")
        )
        if found := next((copy for copy in copies if copy.ref == ref), None) or next(named, None):
            return found
        raise not_found(ref)

    def is_untouched(self, stored: Stored, base: Base | None) -> bool:
        """Whether neither side has changed, told without parsing anything."""
        if base is None or base.path is None or base.version != stored.version:
            return False
        path = self.folder.root / base.path
        return path.is_file() and file_digest(path.read_bytes()) == base.file_digest


def base_of(stored: Stored, path: str | None, data_digest: str | None) -> Base:
    return Base(stored.version, digest(stored.body), path, data_digest)


def refuse_newer(copies: Iterable[Copy]) -> None:
    """Raises for a file of a newer format, which is never written over, even with --discard-local."""
    for copy in copies:
        if copy.file and copy.file.has(NEWER):
            raise RefusedError(f"{copy.path}: {copy.file.issues[0].message}")


def refuse_unpushed(copies: list[Copy], advice: str) -> None:
    refuse_newer(copies)
    if paths := [str(copy.path) for copy in copies if copy.unpushed]:
        raise RefusedError(_("edits that were not pushed would be lost: {paths}.", paths=", ".join(paths)), advice)
