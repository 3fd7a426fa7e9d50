"""Encrypts the passwords that an earlier release stored in bodies as they were typed."""

import logging
from collections.abc import Iterable
from functools import partial
from typing import Any

import sqlalchemy as sa

from comporta.catalog.access.tokens import token_digest
from comporta.catalog.database import Database
from comporta.catalog.schema.access import audit_entries
from comporta.catalog.schema.alerts import alerts, deliveries
from comporta.catalog.schema.core import chores, resources, run_lines, runs, secrets, tenants
from comporta.catalog.schema.core import resource_versions as versions
from comporta.catalog.schema.schedules import firings
from comporta.catalog.secrets.approvals import Approvals
from comporta.catalog.secrets.cipher import Cipher
from comporta.catalog.secrets.typed import KIND, TypedSecrets
from comporta.model.bodies import ORIGIN
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.redaction import MASK
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import spots
from comporta.model.values import Body, decode, digest, encode
from comporta.nodes.seal import Sealer

log = logging.getLogger(__name__)
_QUOTING = (run_lines.c.text, runs.c.record, firings.c.message, alerts.c.body, audit_entries.c.sql)
"""The columns that may quote a query, and so a URL with a password."""


def seal_stored(database: Database, cipher: Cipher) -> None:
    """Encrypts them in every tenant. Without the right key it changes nothing, and the next command tries again."""
    try:
        with database.write() as connection:
            for tenant in connection.scalars(sa.select(tenants.c.id)).all():
                _seal_tenant(connection, Approvals(database, tenant), cipher)
        database.compact([resources, versions, *(column.table for column in _QUOTING)])
        database.change(chores.delete())
    except (ComportaError, OSError) as error:
        log.warning("%s", _not_yet(error))


def _not_yet(problem: object) -> str:
    return _("Passwords that were typed into flows are not encrypted yet: {problem}", problem=problem)


def _seal_tenant(connection: sa.Connection, approvals: Approvals, cipher: Cipher) -> None:
    tenant = approvals.tenant
    store, digests = TypedSecrets(tenant, cipher), {}
    current = connection.execute(resources.select().where(resources.c.tenant_id == tenant)).all()
    bodies = {Ref(row.kind, row.id): decode(row.body) for row in current if not row.removed}
    sealer = Sealer(ResourceSet(bodies), partial(_secret_values, connection, tenant, cipher), store.name_of)
    checked = False
    for table in (resources, versions):
        own = table.c.tenant_id == tenant, table.c.kind.in_(["flow", "variables", "schedule"])
        for key in connection.execute(sa.select(*table.primary_key).where(*own)).all():
            that = [column == value for column, value in zip(table.primary_key, key, strict=True)]
            ref, old = Ref(key.kind, key.id), decode(connection.scalar(sa.select(table.c.body).where(*that)))
            if not any(spot.name is None for spot in spots(ref.kind, old)):
                continue
            checked = checked or _require_key(connection, cipher)
            try:
                new = sealer.sealed(ref, old)
            except Exception as error:
                # One odd body must not lock the site. The error's text may quote it.
                log.warning("%s", _not_yet(f"{ref}: {type(error).__name__}"))
                continue
            # The version stays, so that no working copy comes into conflict.
            connection.execute(table.update().where(*that).values(body=encode(new)))
            digests[digest(old)] = digest(new)
            approvals.carry_over(connection, ref, old, new)
            _readdress(connection, tenant, old, new)
    if not sealer.taken:
        return
    store.keep(connection, sealer.taken)
    store.forget_unused(connection)
    for row in current:
        _keep_origin(connection, row, digests)
    _mask_quotes(connection, sealer.taken.values())
    connection.execute(tenants.update().where(tenants.c.id == tenant).values(edition=tenants.c.edition + 1))


def _require_key(connection: sa.Connection, cipher: Cipher) -> bool:
    """Raises unless the key opens the stored secrets, since what a wrong key sealed would later be lost."""
    for row in connection.execute(secrets.select().where(secrets.c.kind != KIND)).all():
        cipher.unseal(row.token, Ref(row.kind, row.id))
    return True


def _secret_values(connection: sa.Connection, tenant: int, cipher: Cipher) -> Body:
    rows = connection.execute(secrets.select().filter_by(tenant_id=tenant, kind=VARIABLES.kind))
    return {row.name: cipher.unseal(row.token, VARIABLES) for row in rows.all()}


def _readdress(connection: sa.Connection, tenant: int, old: Body, new: Body) -> None:
    """Updates the waiting alerts, which know their URL by its digest."""
    own = deliveries.c.alert_id.in_(sa.select(alerts.c.id).where(alerts.c.tenant_id == tenant))
    for was, url in zip(old.get("notify") or (), new.get("notify") or (), strict=True):
        waiting = deliveries.update().where(own, deliveries.c.address == token_digest(str(was)))
        connection.execute(waiting.values(address=token_digest(str(url))))


def _keep_origin(connection: sa.Connection, row: Any, digests: dict[str, str]) -> None:
    """Updates a clone's digest of its original, so that sealing does not look like an edit of that."""
    if (origin := row.managed.get(ORIGIN)) and (new := digests.get(origin["flow"]["digest"])):
        managed = row.managed | {ORIGIN: origin | {"flow": origin["flow"] | {"digest": new}}}
        clone = resources.update().filter_by(tenant_id=row.tenant_id, kind=row.kind, id=row.id)
        connection.execute(clone.values(managed=managed))


def _mask_quotes(connection: sa.Connection, taken: Iterable[Secret]) -> None:
    """Masks URLs' passwords in stored logs and records. Other secrets were masked when they were logged."""
    logins = {f":{each.value}@" for each in taken if str(each.option).endswith("#password")}

    def masked(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: masked(item) for key, item in data.items()}
        if isinstance(data, list):
            return [masked(item) for item in data]
        for login in logins if isinstance(data, str) else ():
            data = data.replace(login, f":{MASK}@")
        return data

    for column in _QUOTING if logins else ():
        table = column.table
        quoting = sa.select(table.c.id, column).where(sa.cast(column, sa.Text).like("%://%:%@%"))
        for id, old in connection.execute(quoting).all():
            if (new := masked(old)) != old:
                connection.execute(table.update().where(table.c.id == id).values({column.name: new}))
