"""Takes secrets out of the runs that an earlier release recorded."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from comporta.catalog.cipher import Cipher
from comporta.catalog.runs import Queued
from comporta.catalog.tables.alerts import alerts
from comporta.catalog.tables.core import resources as current
from comporta.catalog.tables.core import run_lines, runs, secrets, tenants
from comporta.catalog.tables.schedules import firings
from comporta.catalog.tables.versions import resource_versions as versions
from comporta.model.i18n import _
from comporta.model.masks import Masks
from comporta.model.redaction import without_logins
from comporta.model.refs import VARIABLES
from comporta.model.secrets import Secret
from comporta.model.values import Body, decode

Mask = Callable[[str], str]


def mask_old_runs(connection: sa.Connection, cipher: Cipher) -> None:
    for tenant in connection.scalars(sa.select(tenants.c.id)).all():
        rows = connection.execute(secrets.select().filter_by(tenant_id=tenant, kind=VARIABLES.kind)).all()
        stored = [{row.name.partition("@")[0]: Secret(value=cipher.unseal(row.token, VARIABLES))} for row in rows]
        items = [item for body in _bodies(connection, tenant, "variables")[0] for item in body.get("items") or ()]
        names = {item.get("key") for item in items if item.get("is_secret")}
        stored.append({name: Secret(value=None) for name in names})
        flows, of_all = _bodies(connection, tenant, "flow"), Masks()
        for flow in connection.scalars(sa.select(runs.c.flow_id).filter_by(tenant_id=tenant).distinct()).all():
            masks = Masks()
            for body, known in ((body, known) for body in flows[flow] or [{}] for known in stored):
                own = {item.get("key"): item.get("value") for item in body.get("development_variables") or ()}
                masks.add_variables(known, own, body)
                of_all.add_variables(known, own)
            for run in connection.execute(runs.select().filter_by(tenant_id=tenant, flow_id=flow)).all():
                if names or run.record.get("variables"):
                    _mask_run(connection, cipher, run, masks, names)
        for column in (firings.c.message, firings.c.steps, alerts.c.body) if names else ():
            _mask_column(connection, column, column.table.c.tenant_id == tenant, of_all.text)


def _bodies(connection: sa.Connection, tenant: int, kind: str) -> dict[int, list[Body]]:
    """Every version, by id."""
    found = defaultdict(list)
    for table in (current, versions):
        for id, body in connection.execute(sa.select(table.c.id, table.c.body).filter_by(tenant_id=tenant, kind=kind)):
            found[id].append(decode(body))
    return found


def _mask_run(connection: sa.Connection, cipher: Cipher, run: Any, masks: Masks, secret: set[str]) -> None:
    given, own = run.record.get("variables") or [], run_lines.c.run_id == run.id
    mask: Mask = (lambda text: without_logins(masks.text(text))) if given else masks.text
    changes = {"record": _masked(run.record, mask), "intent": _masked(run.intent, mask), "passing": None}
    if unknown := sorted(secret.intersection(given)):
        # The value was not kept, so there is no telling where it stands.
        note = _("Withheld, since it may hold the value that this run was given for {names}.", names=", ".join(unknown))
        withheld = _masked(run.record, lambda _text: note)
        message = changes["record"]["message"] if run.record.get("success") or run.holder else note
        changes["record"] = withheld | {"message": message}
        first = connection.scalar(sa.select(sa.func.min(run_lines.c.id)).where(own))
        connection.execute(run_lines.delete().where(own, run_lines.c.id != first))
        connection.execute(run_lines.update().where(own).values(text=note))
    else:
        _mask_column(connection, run_lines.c.text, own, mask)
    if run.request and not (queued := Queued.model_validate(run.request)).sealed:
        changes["request"] = Queued.of(queued.request, queued.language, cipher).as_json()
    if any(getattr(run, name) != value for name, value in changes.items()):
        connection.execute(runs.update().filter_by(id=run.id).values(changes))


def _mask_column(connection: sa.Connection, column: sa.Column[Any], rows: sa.ColumnElement[bool], mask: Mask) -> None:
    table = column.table
    for id, old in connection.execute(sa.select(table.c.id, column).where(rows)).all():
        if (new := mask(old) if isinstance(old, str) else _masked(old, mask)) != old:
            connection.execute(table.update().filter_by(id=id).values({column.name: new}))


def _masked(data: Any, mask: Mask) -> Any:
    """Every message in nested maps and lists."""
    if isinstance(data, dict):
        return {key: mask(item) if key == "message" else _masked(item, mask) for key, item in data.items()}
    return [_masked(item, mask) for item in data] if isinstance(data, list) else data
