"""Keeps each flow's open problems, and marks the runs that were undone."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "flow_health",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("flow_id", sa.Integer, primary_key=True),
        sa.Column("state", sa.JSON(none_as_null=True)),
    )
    op.add_column("runs", sa.Column("mended", sa.JSON(none_as_null=True)))
    # A row with no state is worked out from the flow's runs when it is first needed.
    op.execute("INSERT INTO flow_health (tenant_id, flow_id) SELECT DISTINCT tenant_id, flow_id FROM runs")
    runs, connection = (
        sa.table("runs", sa.column("id"), sa.column("undoes"), sa.column("record", sa.JSON)),
        op.get_bind(),
    )
    undos = runs.alias("undos")
    undone = sa.select(runs.c.id, runs.c.record, undos.c.id).join_from(undos, runs, undos.c.undoes == runs.c.id)
    for id, record, undo in connection.execute(undone).all():
        connection.execute(runs.update().where(runs.c.id == id).values(record={**record, "undoneBy": undo}))
