"""The digests of the texts that a tenant's admins saved or approved."""

from collections.abc import Collection

import sqlalchemy as sa

from comporta.catalog.database import TenantStore
from comporta.catalog.schema.core import approvals, secrets
from comporta.model.approvals import texts
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.values import Body

_BATCH = 5000


class Approvals(TenantStore):
    def among(self, digests: Collection[str]) -> set[str]:
        """The digests, of these, that are approved."""
        with self.database.read() as connection:
            return self._among(connection, digests)

    def change(self, given: Collection[str], withdrawn: Collection[str] = ()) -> None:
        if not (given or withdrawn):
            return
        one = sa.and_(approvals.c.tenant_id == self.tenant, approvals.c.digest == sa.bindparam("old"))
        with self.database.write() as connection:
            if withdrawn:
                connection.execute(approvals.delete().where(one), [{"old": each} for each in withdrawn])
            self._add(connection, given)

    def carry_over(self, connection: sa.Connection, ref: Ref, old: Body, new: Body) -> None:
        """Keeps a body's approved texts approved when a migration rewrites them."""
        was, now = ({x.where: x.digest for x in texts(ResourceSet({ref: body}), ref, {})} for body in (old, new))
        approved = self._among(connection, was.values())
        self._add(connection, [digest for where, digest in now.items() if was.get(where) in approved])

    def seals(self, ref: Ref) -> dict[str, str]:
        """The resource's secrets, by name, still encrypted."""
        own = secrets.select().filter_by(tenant_id=self.tenant, kind=ref.kind, id=ref.id)
        return {row.name: row.token for row in self.database.rows(own)}

    def _add(self, connection: sa.Connection, digests: Collection[str]) -> None:
        if new := set(digests) - self._among(connection, digests):
            connection.execute(approvals.insert(), [{"tenant_id": self.tenant, "digest": each} for each in new])

    def _among(self, connection: sa.Connection, digests: Collection[str]) -> set[str]:
        query, listed = sa.select(approvals.c.digest).where(approvals.c.tenant_id == self.tenant), list(digests)
        batches = (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))
        return {each for batch in batches for each in connection.scalars(query.where(approvals.c.digest.in_(batch)))}
