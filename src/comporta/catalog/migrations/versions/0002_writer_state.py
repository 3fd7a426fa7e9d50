"""Keeps each writer's state: its settled cursors, its loaded days and its last proof."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("state_before", sa.JSON))
    op.create_table(
        "writers",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("flow_id", sa.Integer, primary_key=True),
        sa.Column("agent_id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("state", sa.JSON, nullable=False),
    )
