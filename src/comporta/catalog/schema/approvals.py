"""What admins have allowed."""

import sqlalchemy as sa

from comporta.catalog.schema.base import SERIAL, Prose, metadata

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
)

# The environment variables that an admin named in `password_env`, in the order in which they were named.
password_names = sa.Table(
    "password_names",
    metadata,
    sa.Column("id", SERIAL, primary_key=True),
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
    sa.Column("name", Prose, nullable=False),
    sqlite_autoincrement=True,
)
