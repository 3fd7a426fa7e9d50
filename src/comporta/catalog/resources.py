"""A tenant's resources and their secrets."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from comporta.api.tenant import Stored
from comporta.catalog import tables
from comporta.catalog.cipher import Cipher
from comporta.catalog.database import Database
from comporta.model.bodies import secret_places, split_secrets
from comporta.model.refs import Ref
from comporta.model.values import Body, decode, encode


@dataclass(frozen=True)
class Resources:
    database: Database
    tenant: int
    cipher: Cipher

    def all(self) -> dict[Ref, Stored]:
        query = tables.resources.select().where(
            tables.resources.c.tenant_id == self.tenant, ~tables.resources.c.removed
        )
        with self.database.read() as connection:
            rows = connection.execute(query.order_by("kind", "id")).all()
        stored = (
            Stored.model_construct(
                ref=Ref(row.kind, row.id),
                version=row.version,
                body=decode(row.body),
                managed={**row.managed, "version": row.version},
            )
            for row in rows
        )
        return {each.ref: each for each in stored}

    def edition(self) -> int:
        """Grows with every change to any resource."""
        columns = tables.resources.c
        with self.database.read() as connection:
            return (
                connection.scalar(sa.select(sa.func.sum(columns.version)).where(columns.tenant_id == self.tenant)) or 0
            )

    def ever_used(self) -> set[Ref]:
        """The removed ones too."""
        columns = tables.resources.c
        with self.database.read() as connection:
            rows = connection.execute(sa.select(columns.kind, columns.id).where(columns.tenant_id == self.tenant))
            return {Ref(*row) for row in rows}

    def secrets(self, ref: Ref) -> dict[str, Any]:
        with self.database.read() as connection:
            rows = connection.execute(tables.secrets.select().where(self._is(tables.secrets, ref))).all()
        return {row.name: self.cipher.unseal(row.token, ref) for row in rows}

    def write(self, bodies: Mapping[Ref, Body | None], states: Mapping[Ref, str]) -> None:
        """In one transaction. A body may hold secrets; None removes the resource."""
        with self.database.write() as connection:
            for ref, body in bodies.items():
                self._put(connection, ref, body)
            for ref, state in states.items():
                this = self._is(tables.resources, ref)
                managed = connection.scalar(sa.select(tables.resources.c.managed).where(this)) or {}
                connection.execute(tables.resources.update().where(this).values(managed={**managed, "_state": state}))

    def _put(self, connection: sa.Connection, ref: Ref, body: Body | None) -> None:
        public, secrets = split_secrets(ref.kind, body or {})
        values = {"body": encode(public), "removed": body is None}
        key = {"tenant_id": self.tenant, "kind": ref.kind, "id": ref.id}
        update = tables.resources.update().where(self._is(tables.resources, ref))
        if not connection.execute(update.values(version=tables.resources.c.version + 1, **values)).rowcount:
            managed = {"criado_em": datetime.now(UTC).isoformat(timespec="seconds")}
            connection.execute(tables.resources.insert().values(version=1, managed=managed, **key, **values))
        # An omitted secret stays as it was; one whose place is gone goes with it.
        staying = [name for name in secret_places(ref.kind, public) if body is not None and name not in secrets]
        gone = sa.and_(self._is(tables.secrets, ref), tables.secrets.c.name.not_in(staying))
        connection.execute(tables.secrets.delete().where(gone))
        for name, value in secrets.items():
            connection.execute(tables.secrets.insert().values(name=name, token=self.cipher.seal(value), **key))

    def _is(self, table: sa.Table, ref: Ref) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.tenant_id == self.tenant, table.c.kind == ref.kind, table.c.id == ref.id)
