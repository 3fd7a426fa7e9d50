"""Schedules' clocks, polls and firings."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "schedule_clocks",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("schedule_id", sa.Integer, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("timing", sa.Text, nullable=False),
        sa.Column("through", _INSTANT, nullable=False),
        sa.Column("due_at", _INSTANT),
        sa.Column("firing_id", _SERIAL),
    )
    op.create_index("schedule_clocks_by_due", "schedule_clocks", ["tenant_id", "due_at"])
    op.create_table(
        "schedule_polls",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("schedule_id", sa.Integer, primary_key=True),
        sa.Column("probe", sa.Text, primary_key=True),
        sa.Column("due_at", _INSTANT),
        sa.Column("value", sa.Text),
        sa.Column("firing_id", _SERIAL),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("sound_at", _INSTANT, nullable=False),
        sa.Column("failure", sa.Text),
    )
    op.create_index("schedule_polls_by_due", "schedule_polls", ["tenant_id", "due_at"])
    op.create_table(
        "firings",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
        sa.Column("schedule_id", sa.Integer, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("late", sa.Boolean, nullable=False),
        sa.Column("due_when", _INSTANT, nullable=False),
        sa.Column("fired_when", _INSTANT, nullable=False),
        sa.Column("started_when", _INSTANT),
        sa.Column("finished_when", _INSTANT),
        sa.Column("requested_by", sa.Text),
        sa.Column("coalesced", sa.Integer, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("steps", sa.JSON, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("dropped", sa.Boolean, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("run_id", _SERIAL),
        sqlite_autoincrement=True,
    )
    op.create_index("firings_by_schedule", "firings", ["tenant_id", "schedule_id", "id"])
    op.create_index("firings_by_status", "firings", ["tenant_id", "status", "schedule_id"])
