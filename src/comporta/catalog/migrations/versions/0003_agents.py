"""Agents' tokens, reports and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "agent_tokens",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("agent_id", sa.Integer, primary_key=True),
        sa.Column("digest", sa.Text, unique=True),
        sa.Column("issued_at", _INSTANT, nullable=False),
    )
    op.create_table(
        "agent_processes",
        sa.Column("tenant_id", sa.Integer, primary_key=True),
        sa.Column("agent_id", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("report", sa.Text, nullable=False),
        sa.Column("last_seen", _INSTANT, nullable=False),
        sa.Column("online_until", _INSTANT),
        sa.Column("stopped", sa.Boolean, nullable=False),
    )
    op.create_table(
        "jobs",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
        sa.Column("agent_id", sa.Integer, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("run_id", _SERIAL),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("lease", sa.Text, unique=True),
        sa.Column("process", sa.Text),
        sa.Column("built_in", sa.Boolean),
        sa.Column("taken_at", _INSTANT),
        sa.Column("expires_at", _INSTANT),
        sa.Column("heard", sa.BigInteger),
        sa.Column("lines", sa.JSON),
        sa.Column("progress", sa.JSON),
        sa.Column("pins", sa.JSON),
        sa.Column("outcome", sa.Text),
        sa.Column("job", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
