"""Every version of a resource that was saved."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.access import Actor
from comporta.api.desks import Version
from comporta.catalog.database import Database
from comporta.catalog.schema.core import resource_versions as table
from comporta.model.bodies import split_secrets, without_values_now_secret
from comporta.model.refs import VARIABLES, Ref
from comporta.model.values import Body, decode, encode

_KEEP = table.insert()


class Saving(NamedTuple):
    at: datetime
    by: Actor | None
    action: str


@dataclass(frozen=True)
class Versions:
    database: Database
    tenant: int

    def keep(self, connection: sa.Connection, ref: Ref, version: int, body: Body, saving: Saving) -> None:
        if ref == VARIABLES:
            for row in connection.execute(sa.select(table.c.version, table.c.body).where(self._of(ref))).all():
                if (bare := encode(without_values_now_secret(decode(row.body), body))) != row.body:
                    that = table.update().where(self._of(ref), table.c.version == row.version)
                    connection.execute(that.values(body=bare))
        key = {"tenant_id": self.tenant, "kind": ref.kind, "id": ref.id, "version": version}
        user = {"user_id": saving.by.id, "user_name": saving.by.name} if saving.by else {}
        public = encode(split_secrets(ref.kind, body)[0])
        connection.execute(_KEEP, {**key, **user, "body": public, "saved_when": saving.at, "action": saving.action})

    def newest(self, ref: Ref, limit: int, before: int | None = None) -> list[Version]:
        query = table.select().where(self._of(ref)).order_by(table.c.version.desc()).limit(limit)
        # One less, so that the number after the greatest fits the column's type too.
        rows = self.database.rows(query if before is None else query.where(table.c.version <= before - 1))
        return [
            Version(
                version=row.version, saved_when=row.saved_when, saved_by=row.user_name, action=row.action, body=row.body
            )
            for row in rows
        ]

    def find(self, ref: Ref, version: int) -> Version | None:
        return next((each for each in self.newest(ref, 1, version + 1) if each.version == version), None)

    def _of(self, ref: Ref) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.tenant_id == self.tenant, table.c.kind == ref.kind, table.c.id == ref.id)
