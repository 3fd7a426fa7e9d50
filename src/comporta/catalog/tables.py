"""The catalog's tables as they are today. A change here needs a migration."""

import sqlalchemy as sa

REVISION = "0001"
metadata = sa.MetaData()
# SQLite never reuses a number only for this very type.
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

tenants = sa.Table(
    "tenants",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("timezone", sa.Text, nullable=False),
)

resources = sa.Table(
    "resources",
    metadata,
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("body", sa.JSON, nullable=False),
    sa.Column("managed", sa.JSON, nullable=False),
    # The row stays, so that its id is never given out again.
    sa.Column("removed", sa.Boolean, nullable=False),
)

secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
    sa.Column("flow_id", sa.Integer, nullable=False),
    sa.Column("agent_id", sa.Integer, nullable=False),
    sa.Column("writing", sa.Boolean, nullable=False),
    sa.Column("record", sa.JSON, nullable=False),
    # Set until the run is closed.
    sa.Column("holder", sa.Text),
    sa.Column("intent", sa.JSON(none_as_null=True)),
    # Set for a run that reached its tables.
    sa.Column("load_type", sa.Text),
    sa.Column("definition", sa.Text),
    sa.Column("read_all", sa.Boolean),
    sa.Column("undoes", _SERIAL),
    sa.Index("runs_by_flow", "tenant_id", "flow_id", "id"),
    sa.Index("runs_by_lineage", "tenant_id", "flow_id", "read_all", "undoes", "definition", "agent_id", "id"),
    sa.Index("runs_by_holder", "holder"),
    sqlite_autoincrement=True,
)

run_lines = sa.Table(
    "run_lines",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    sa.Column("run_id", _SERIAL, sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Index("run_lines_by_run", "run_id", "id"),
)

vacuums = sa.Table(
    "vacuums",
    metadata,
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("table_id", sa.Integer, primary_key=True),
    # Seconds since 1970.
    sa.Column("at", sa.Double, nullable=False),
)

leases = sa.Table(
    "leases",
    metadata,
    # Tickets in a queue: the lowest of a name holds the lease.
    sa.Column("ticket", _SERIAL, primary_key=True),
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("holder", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)
