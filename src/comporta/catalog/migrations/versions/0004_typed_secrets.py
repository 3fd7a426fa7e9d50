"""Asks for the passwords that were typed into stored bodies to be encrypted, which `clear_secrets` does."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    chores = op.create_table("chores", sa.Column("name", sa.Text, primary_key=True))
    op.bulk_insert(chores, [{"name": "typed secrets"}])
    # They hold bodies, and the servers that waited for them can write here no more. Their runs start again.
    op.execute("DELETE FROM jobs")
