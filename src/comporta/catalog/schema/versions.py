"""Earlier versions of resources."""

import sqlalchemy as sa

from comporta.catalog.schema.base import SERIAL, Instant, Prose, metadata

resource_versions = sa.Table(
    "resource_versions",
    metadata,
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("body", sa.JSON, nullable=False),
    sa.Column("saved_when", Instant, nullable=False),
    # With the name as it was then, since the user may be removed.
    sa.Column("user_id", SERIAL),
    sa.Column("user_name", Prose),
    sa.Column("action", sa.Text, nullable=False),
)
