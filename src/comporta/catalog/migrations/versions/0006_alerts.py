"""Alerts to be sent, and the figures that monitoring reads."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
        sa.Column("once", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("schedule_id", sa.Integer),
        sa.Column("raised_at", _INSTANT, nullable=False),
        sa.Column("for_operator", sa.Boolean, nullable=False),
        sa.Index("alerts_once", "tenant_id", "once", unique=True),
        sa.Index("alerts_for_operator", "tenant_id", "for_operator"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "deliveries",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("alert_id", _SERIAL, sa.ForeignKey("alerts.id"), nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("schedule_id", sa.Integer),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("at", _INSTANT, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Index("deliveries_by_alert", "alert_id"),
        sa.Index("deliveries_by_status", "status", "at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "freshness",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("table_id", sa.Integer, primary_key=True),
        sa.Column("loaded_at", _INSTANT),
        sa.Column("loaded_by", _SERIAL),
        sa.Column("changed_at", _INSTANT),
        sa.Column("rows", sa.BigInteger),
        sa.Column("version", sa.BigInteger),
        sa.Column("noted_at", _INSTANT, nullable=False),
    )
    op.create_table(
        "last_runs",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("flow_id", sa.Integer, primary_key=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("finished_at", _INSTANT, nullable=False),
        sa.Column("duration", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "run_counts",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("status", sa.Text, primary_key=True),
        sa.Column("runs", sa.BigInteger, nullable=False),
    )
