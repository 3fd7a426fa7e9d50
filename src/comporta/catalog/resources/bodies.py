"""A tenant's resources and their secrets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from comporta.api.access import Actor
from comporta.api.resources import Stored
from comporta.catalog.database import TenantStore
from comporta.catalog.resources.versions import Versions
from comporta.catalog.runs.writers import forget_states
from comporta.catalog.schema import core as tables
from comporta.catalog.secrets.cipher import Cipher
from comporta.catalog.secrets.typed import TypedSecrets
from comporta.model.bodies import DROPPED, secret_places, split_secrets
from comporta.model.refs import VARIABLES, Ref
from comporta.model.secrets import Secret
from comporta.model.values import Body, decode, encode


def _of_resource(table: sa.Table) -> sa.ColumnElement[bool]:
    own = table.c.tenant_id == sa.bindparam("tenant")
    return sa.and_(own, table.c.kind == sa.bindparam("of_kind"), table.c.id == sa.bindparam("of_id"))


_COLUMNS, _SECRET = tables.resources.c, tables.secrets.c
_TENANT = tables.tenants.c.id == sa.bindparam("tenant")
_NEXT_EDITION = tables.tenants.update().where(_TENANT).values(edition=tables.tenants.c.edition + 1)
_MANAGED = sa.select(_COLUMNS.managed, _COLUMNS.version).where(_of_resource(tables.resources))
_REMOVED = sa.select(_COLUMNS.kind, _COLUMNS.id, _COLUMNS.managed, _COLUMNS.version).filter_by(
    tenant_id=sa.bindparam("tenant"), removed=True
)
_SET = tables.resources.update().where(_of_resource(tables.resources))
_GRANTS = "@grants"
"""What a resource's secrets were given for is stored as one of them, since it may quote others."""
_SECRETS = tables.secrets.select().where(_of_resource(tables.secrets), _SECRET.name != _GRANTS)
_OF_GRANTS = sa.and_(_of_resource(tables.secrets), _SECRET.name == _GRANTS)
_WHOLE = (
    sa.select(_COLUMNS.body, _COLUMNS.managed, _SECRET.name, _SECRET.token)
    .select_from(tables.resources.outerjoin(tables.secrets, _of_resource(tables.secrets)))
    .where(_of_resource(tables.resources), ~_COLUMNS.removed)
)
_FORGET = tables.secrets.delete().where(_of_resource(tables.secrets), _SECRET.name.not_in(sa.bindparam("staying")))


class Parts(NamedTuple):
    """A resource's body, its secrets, what is managed and its grants, all as they were at one moment."""

    body: Body
    secrets: Body
    managed: Body
    grants: Body | None


@dataclass(frozen=True)
class Resources(TenantStore):
    cipher: Cipher

    def all(self) -> dict[Ref, Stored]:
        query = tables.resources.select().where(_COLUMNS.tenant_id == self.tenant, ~_COLUMNS.removed)
        found = {}
        for row in self.database.rows(query.order_by("kind", "id")):
            ref, managed = Ref(row.kind, row.id), {**row.managed, "version": row.version}
            found[ref] = Stored.model_construct(ref=ref, version=row.version, body=decode(row.body), managed=managed)
        return found

    def edition(self) -> int:
        """A number that grows with every change to any of the tenant's resources."""
        return self.database.plain_value(f"SELECT edition FROM tenants WHERE id = {self.tenant:d}") or 0

    def ever_used(self) -> set[Ref]:
        """The references of all resources, removed ones included."""
        rows = self.database.rows(sa.select(_COLUMNS.kind, _COLUMNS.id).where(_COLUMNS.tenant_id == self.tenant))
        return {Ref(*row) for row in rows}

    def removed(self) -> dict[Ref, Body]:
        """The managed keys of the removed resources, with their versions."""
        rows = self._rows(_REMOVED)
        return {Ref(kind, id): {**managed, "version": version} for kind, id, managed, version in rows}

    def removed_with(self, key: str, until: str) -> dict[Ref, Body]:
        """The managed keys of the removed resources in which that one is a text no greater than `until`."""
        return {ref: managed for ref, managed in self.removed().items() if key in managed and managed[key] <= until}

    def secrets(self, ref: Ref) -> dict[str, Any]:
        return {row.name: self.cipher.unseal(row.token, ref) for row in self.database.rows(_SECRETS, self._key(ref))}

    def grants(self, ref: Ref) -> Body | None:
        token = self.database.value(sa.select(_SECRET.token).where(_OF_GRANTS), self._key(ref))
        return self.cipher.unseal(token, ref) if token else None

    def parts(self, ref: Ref) -> Parts | None:
        rows = self.database.rows(_WHOLE, self._key(ref))
        secrets = {row.name: self.cipher.unseal(row.token, ref) for row in rows if row.name}
        grants = secrets.pop(_GRANTS, None)
        return Parts(decode(rows[0].body), secrets, rows[0].managed, grants) if rows else None

    def typed_secrets(self, names: Collection[str] | None = None) -> dict[str, Secret]:
        with self.database.read() as connection:
            return self.typed.read(connection, names)

    def secret_names(self, ref: Ref) -> set[str]:
        """The names of a resource's secrets, which can be read without the key."""
        return {row.name for row in self.database.rows(_SECRETS, self._key(ref))}

    def write(
        self,
        bodies: Mapping[Ref, Body | None],
        managed: Mapping[Ref, Body],
        by: Actor | None = None,
        action: str = "save",
        typed: Mapping[str, Secret] | None = None,
        grants: Mapping[Ref, Body] | None = None,
    ) -> None:
        """Saves bodies, with their secrets, in one transaction. None removes a resource, or a `managed` key."""
        now, user = datetime.now(UTC), by.id if by else None
        when = now.isoformat(timespec="seconds")
        saving = {"saved_when": now, "user_id": user, "user_name": by.name if by else None, "action": action}
        with self.database.write() as connection:
            connection.execute(_NEXT_EDITION, {"tenant": self.tenant})
            for ref in {**bodies, **managed}:
                old = connection.execute(_MANAGED, self._key(ref)).first()
                keys = old.managed if old else {"criado_em": when, "criado_por": user}
                if ref in bodies:
                    keys = {**keys, "alterado_em": when, "alterado_por": user}
                keys = {key: value for key, value in {**keys, **managed.get(ref, {})}.items() if value is not None}
                if ref not in bodies:
                    connection.execute(_SET, {**self._key(ref), "managed": keys})
                    continue
                version = old.version + 1 if old else 1
                self._put(connection, ref, bodies[ref], version, keys)
                if (body := bodies[ref]) is not None:
                    self.versions.keep(connection, ref, version, body, **saving)
                elif ref.kind == "flow":
                    forget_states(connection, self.tenant, [ref.id])
            for ref, found in (grants or {}).items():
                connection.execute(tables.secrets.delete().where(_OF_GRANTS), self._key(ref))
                row = {"tenant_id": self.tenant, "kind": ref.kind, "id": ref.id, "name": _GRANTS}
                connection.execute(tables.secrets.insert().values(token=self.cipher.seal(found), **row))
            self.typed.keep(connection, typed or {})
            # Only these take something out of earlier versions.
            if VARIABLES in bodies or None in bodies.values():
                self.typed.forget_unused(connection)

    @property
    def typed(self) -> TypedSecrets:
        return TypedSecrets(self.tenant, self.cipher)

    @property
    def versions(self) -> Versions:
        return Versions(self.database, self.tenant)

    def _put(self, connection: sa.Connection, ref: Ref, body: Body | None, version: int, managed: Body) -> None:
        public, secrets = split_secrets(ref.kind, body or {})
        values = {"body": encode(public), "removed": body is None, "version": version, "managed": managed}
        key = {"tenant_id": self.tenant, "kind": ref.kind, "id": ref.id}
        if version > 1:
            connection.execute(_SET, self._key(ref) | values)
        else:
            connection.execute(tables.resources.insert(), key | values)
        # An omitted secret stays as it was; one whose place is gone goes with it.
        going = {*secrets, *managed.get(DROPPED, ())}
        places = [*secret_places(ref.kind, public), _GRANTS]
        staying = [name for name in places if body is not None and name not in going]
        connection.execute(_FORGET, {**self._key(ref), "staying": staying})
        for name, value in secrets.items():
            connection.execute(tables.secrets.insert().values(name=name, token=self.cipher.seal(value), **key))

    def _key(self, ref: Ref) -> dict[str, Any]:
        return {"tenant": self.tenant, "of_kind": ref.kind, "of_id": ref.id}
