"""Users, members, tokens and the audit log."""

import sqlalchemy as sa

from comporta.catalog.tables.base import SERIAL, Prose, metadata

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", SERIAL, primary_key=True),
    sa.Column("name", Prose, nullable=False, unique=True),
    sqlite_autoincrement=True,
)

members = sa.Table(
    "members",
    metadata,
    sa.Column("user_id", SERIAL, sa.ForeignKey("users.id"), primary_key=True),
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", SERIAL, primary_key=True),
    sa.Column("user_id", SERIAL, sa.ForeignKey("users.id"), nullable=False),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sqlite_autoincrement=True,
)
