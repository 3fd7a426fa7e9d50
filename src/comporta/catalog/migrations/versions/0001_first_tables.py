"""Tenants, resources, secrets, runs, vacuums and leases."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _tenant(primary_key: bool = False) -> sa.Column[int]:
    return sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table("sites", sa.Column("id", sa.Text, primary_key=True))
    op.create_table(
        "tenants",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.Column("nome", sa.Text, nullable=False),
        sa.Column("built_in_agent", sa.Boolean, nullable=False),
        sa.Column("warehouse", sa.Text),
        sa.Column("executor", sa.Text, nullable=False),
        sa.Column("edition", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "resources",
        _tenant(primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Column("managed", sa.JSON, nullable=False),
        sa.Column("removed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "secrets",
        _tenant(primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", _SERIAL, primary_key=True),
        _tenant(),
        sa.Column("flow_id", sa.Integer, nullable=False),
        sa.Column("agent_id", sa.Integer, nullable=False),
        sa.Column("writing", sa.Boolean, nullable=False),
        sa.Column("record", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("schedule_id", sa.Integer),
        sa.Column("once", sa.Text),
        sa.Column("request", sa.JSON),
        sa.Column("resumed", sa.Integer, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("passing", sa.JSON),
        sa.Column("holder", sa.Text),
        sa.Column("intent", sa.JSON),
        sa.Column("load_type", sa.Text),
        sa.Column("definition", sa.Text),
        sa.Column("read_all", sa.Boolean),
        sa.Column("undoes", _SERIAL),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_tenant", "runs", ["tenant_id", "id"])
    op.create_index("runs_by_flow", "runs", ["tenant_id", "flow_id", "id"])
    op.create_index(
        "runs_by_lineage", "runs", ["tenant_id", "flow_id", "read_all", "undoes", "definition", "agent_id", "id"]
    )
    op.create_index("runs_by_holder", "runs", ["holder"])
    op.create_index("runs_by_status", "runs", ["tenant_id", "status", "id"])
    op.create_index("runs_by_schedule", "runs", ["tenant_id", "schedule_id", "id"])
    op.create_index("runs_by_start", "runs", ["started_at"])
    op.create_index("runs_once", "runs", ["tenant_id", "once"], unique=True)
    op.create_table(
        "run_lines",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("run_id", _SERIAL, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("run_lines_by_run", "run_lines", ["run_id", "id"])
    op.create_table(
        "vacuums",
        _tenant(primary_key=True),
        sa.Column("table_id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "leases",
        sa.Column("ticket", _SERIAL, primary_key=True),
        _tenant(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
