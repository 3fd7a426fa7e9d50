"""Earlier versions of resources."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "resource_versions",
        sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Column("saved_at", sa.DateTime(timezone=True)),
        sa.Column("user_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("user_name", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
    )
    op.execute(
        "INSERT INTO resource_versions (tenant_id, kind, id, version, body, action) "
        "SELECT tenant_id, kind, id, version, body, 'save' FROM resources WHERE NOT removed"
    )
