"""Keeps what admins have approved, and the names of password variables.

A stored text is approved if a local command, or a user who is now an admin, saved the version that brought it.
"""

from collections.abc import Iterator
from itertools import groupby

import sqlalchemy as sa
from alembic import op

from comporta.model.approvals import texts
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.values import decode

revision = "0003"
down_revision = "0002"

_VERSIONS = sa.text(
    "SELECT v.tenant_id, v.kind, v.id, v.body, v.action, v.user_id, m.role, r.removed FROM resource_versions v "
    "JOIN resources r ON r.tenant_id = v.tenant_id AND r.kind = v.kind AND r.id = v.id "
    "LEFT JOIN members m ON m.tenant_id = v.tenant_id AND m.user_id = v.user_id "
    "WHERE v.kind IN ('flow', 'schedule', 'credential', 'variables') ORDER BY v.tenant_id, v.kind, v.id, v.version"
).columns(body=sa.JSON)
_CREDENTIALS = sa.text(
    "SELECT v.tenant_id, v.body, v.version = r.version AS newest FROM resource_versions v "
    "JOIN resources r ON r.tenant_id = v.tenant_id AND r.kind = v.kind AND r.id = v.id "
    "WHERE v.kind = 'credential' AND NOT r.removed ORDER BY v.saved_when, v.tenant_id"
).columns(body=sa.JSON)


def upgrade() -> None:
    approvals = op.create_table(
        "approvals",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
    )
    names = op.create_table(
        "password_names",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    connection = op.get_bind()
    op.bulk_insert(approvals, [{"tenant_id": id, "digest": each} for id, each in sorted(set(_approved(connection)))])
    op.bulk_insert(names, [{"tenant_id": id, "name": name} for id, name in _password_names(connection)])


def _approved(connection: sa.Connection) -> Iterator[tuple[int, str]]:
    """No version tells who last gave a secret its value, so it goes with the version that made its place."""
    seals: dict[tuple[int, Ref], dict[str, str]] = {}
    for row in connection.exec_driver_sql("SELECT tenant_id, kind, id, name, token FROM secrets"):
        seals.setdefault((row.tenant_id, Ref(row.kind, row.id)), {})[row.name] = row.token
    rows = connection.execute(_VERSIONS)
    for (tenant, ref), versions in groupby(rows, lambda row: (row.tenant_id, Ref(row.kind, row.id))):
        approved: set[str] = set()
        last: set[str] = set()
        for row in versions:
            found = texts(ResourceSet({ref: decode(row.body)}), ref, seals.get((tenant, ref), {}))
            now = {text.digest for text in found}
            if row.action == "save" and (row.user_id is None or row.role == "admin"):
                approved |= now - last
            last = now
        # An earlier script may come back with its version. A URL or a value that was given up may not.
        kept = approved if ref.kind == "flow" else set() if row.removed else approved & last
        yield from ((tenant, each) for each in kept)


def _password_names(connection: sa.Connection) -> list[tuple[int, str]]:
    """Those in use, in the order in which they were first named."""
    rows = [row for row in connection.execute(_CREDENTIALS) if row.body.get("password_env")]
    used = {(row.tenant_id, row.body["password_env"]) for row in rows if row.newest}
    return [each for each in dict.fromkeys((row.tenant_id, row.body["password_env"]) for row in rows) if each in used]
