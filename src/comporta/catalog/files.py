"""Which version of each uploaded file is today's, and which versions are still in use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from comporta.api.uploads import FileVersion, name_taken
from comporta.catalog.catalog import Catalog
from comporta.catalog.database import CatalogError, upsert
from comporta.catalog.schema.files import file_pins, files
from comporta.model.i18n import _
from comporta.model.uploads import folded

FILES = "files"
"""The lease on changing any file's row. It is taken after all others."""
Versions = Mapping[str, FileVersion]
"""By folded name."""


@dataclass(frozen=True)
class FileRows:
    catalog: Catalog

    def all(self) -> Versions:
        with self.catalog.database.read() as connection:
            return self._all(connection)

    def find(self, name: str) -> FileVersion | None:
        row = self.catalog.database.row(self._files().filter_by(folded=folded(name)))
        return FileVersion(**row._mapping) if row else None

    def reserve(self, holder: str, key: str) -> None:
        """Pins a version before its first byte is written."""
        pin = {"tenant_id": self.catalog.tenant, "holder": holder, "key": key}
        self.catalog.database.change(file_pins.insert(), pin, durable=False)

    def put(self, holder: str, version: FileVersion, replace: bool) -> FileVersion:
        """Makes a reserved version today's. A name keeps its first spelling, which loaded rows may hold."""
        tenant, name = self.catalog.tenant, folded(version.name)
        with self.catalog.database.write() as connection:
            if not connection.execute(file_pins.delete().filter_by(tenant_id=tenant, holder=holder)).rowcount:
                raise CatalogError(_("the connection to the catalog was lost, and with it the run's leases."))
            if old := connection.execute(self._files().filter_by(folded=name)).first():
                if not replace:
                    raise name_taken(old.name)
                version = version.model_copy(update={"name": old.name})
            upsert(connection, files, tenant_id=tenant, folded=name, **dict(version))
        return version

    def remove(self, name: str) -> None:
        self.catalog.database.change(files.delete().filter_by(tenant_id=self.catalog.tenant, folded=folded(name)))

    def pin(self, holder: str, choose: Callable[[Versions], Iterable[str]]) -> list[FileVersion]:
        """Pins the files that `choose` names. Of each name, a holder always gets the version that it got first."""
        self.drop_dead_pins()
        with self.catalog.database.write(durable=False) as connection:
            own = map(FileVersion.model_validate_json, connection.scalars(self._pins(holder)))
            pinned = {folded(each.name): each for each in own}
            seen = {**self._all(connection), **pinned}
            chosen = {name: seen[name] for name in choose(seen)}
            new = [{"key": x.key, "version": x.model_dump_json()} for name, x in chosen.items() if name not in pinned]
            if new:
                connection.execute(file_pins.insert().values(tenant_id=self.catalog.tenant, holder=holder), new)
        return list(chosen.values())

    def pinned(self, holder: str, key: str) -> FileVersion | None:
        text = self.catalog.database.value(self._pins(holder).filter_by(key=key))
        return FileVersion.model_validate_json(text) if text else None

    def drop_dead_pins(self) -> None:
        database, own = self.catalog.database, file_pins.c.tenant_id == self.catalog.tenant
        holders = database.column(sa.select(file_pins.c.holder).where(own).distinct())
        if dead := [each for each in holders if not self.catalog.leases.is_alive(each)]:
            database.change(file_pins.delete().where(own, file_pins.c.holder.in_(dead)), durable=False)

    def needed(self) -> set[str]:
        """The keys of today's versions and of the pinned ones. One query, since a key passes between the two."""
        keys = (sa.select(table.c.key).filter_by(tenant_id=self.catalog.tenant) for table in (files, file_pins))
        return set(self.catalog.database.column(sa.union(*keys)))

    def _all(self, connection: sa.Connection) -> Versions:
        return {row.folded: FileVersion(**row._mapping) for row in connection.execute(self._files())}

    def _files(self) -> sa.Select[Any]:
        return files.select().filter_by(tenant_id=self.catalog.tenant)

    def _pins(self, holder: str) -> sa.Select[Any]:
        return sa.select(file_pins.c.version).filter_by(tenant_id=self.catalog.tenant, holder=holder)
