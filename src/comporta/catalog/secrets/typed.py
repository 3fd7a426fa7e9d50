"""The secrets that were typed into a tenant's nodes, variables and alert URLs, by the names of their references."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from comporta.catalog.schema.core import resource_versions as versions
from comporta.catalog.schema.core import resources, secrets
from comporta.catalog.secrets.cipher import Cipher
from comporta.model.errors import ComportaError
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import references
from comporta.model.values import digest

KIND = "typed"
"""Stands for the resource's kind in their rows: they belong to none, since clones and versions share them."""
_TOKENS = sa.select(secrets.c.name, secrets.c.token).filter_by(tenant_id=sa.bindparam("tenant"), kind=KIND)


@dataclass(frozen=True)
class TypedSecrets:
    tenant: int
    cipher: Cipher

    def name_of(self, secret: Secret) -> str:
        """A name that is the same for the same text in the same place, and reveals nothing without the key."""
        return "SECRET_" + self.cipher.sign(digest([self.tenant, dict(secret)]))[:12]

    def read(self, connection: sa.Connection, names: Collection[str] | None = None) -> dict[str, Secret]:
        """Decrypts the secrets. One that the key does not open has no value, and stops only the flows that use it."""
        found = {}
        for row in connection.execute(_TOKENS, {"tenant": self.tenant}):
            if names is None or row.name in names:
                try:
                    found[row.name] = Secret(**self.cipher.unseal(row.token, row.name, either_key=True))
                except ComportaError:
                    found[row.name] = Secret(value=None, option=KIND)
        return found

    def keep(self, connection: sa.Connection, taken: Mapping[str, Secret]) -> None:
        for name in taken.keys() - self._names(connection) if taken else ():
            token = self.cipher.seal(dict(taken[name]))
            connection.execute(secrets.insert().values(tenant_id=self.tenant, kind=KIND, id=0, name=name, token=token))

    def forget_unused(self, connection: sa.Connection) -> None:
        """Deletes the secrets that no version of any remaining resource names."""
        if not (unused := self._names(connection)):
            return
        same = sa.and_(*(versions.c[key] == resources.c[key] for key in ("tenant_id", "kind", "id")))
        for table, source in ((resources, resources), (versions, versions.join(resources, same))):
            text = sa.cast(table.c.body, sa.Text)
            live = resources.c.tenant_id == self.tenant, ~resources.c.removed, text.contains("SECRET_")
            for body in connection.scalars(sa.select(text).select_from(source).where(*live)):
                unused -= references(body)
        for name in unused:
            connection.execute(secrets.delete().where(self._all, secrets.c.name == name))

    def _names(self, connection: sa.Connection) -> set[str]:
        return set(connection.scalars(sa.select(secrets.c.name).where(self._all)))

    @property
    def _all(self) -> sa.ColumnElement[bool]:
        return sa.and_(secrets.c.tenant_id == self.tenant, secrets.c.kind == KIND)
