"""Users, members, tokens and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folded_name", sa.Text, nullable=False, unique=True),
        sa.Column("password_hash", sa.Text),
        sa.Column("sponsored", sa.Boolean, nullable=False),
        sa.Column("last_address", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "members",
        sa.Column("user_id", _SERIAL, sa.ForeignKey("users.id"), primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("user_id", _SERIAL, sa.ForeignKey("users.id"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id")),
        sa.Column("name", sa.Text),
        sa.Column("role", sa.Text),
        sa.Column("parent_id", _SERIAL),
        sa.Column("created_when", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_when", sa.DateTime(timezone=True)),
        sa.Column("last_used_when", sa.DateTime(timezone=True)),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "setup_codes",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
        sa.Column("expires_when", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "login_tries",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("name_digest", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("tried_when", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "audit_entries",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("tenant_id", sa.Integer, nullable=False),
        sa.Column("made_when", sa.DateTime(timezone=True), nullable=False),
        sa.Column("user_id", _SERIAL),
        sa.Column("user_name", sa.Text),
        sa.Column("token_id", _SERIAL),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("subjects", sa.JSON, nullable=False),
        sa.Column("sql", sa.Text),
        sa.Column("outcome", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_entries_by_tenant", "audit_entries", ["tenant_id", "id"])
