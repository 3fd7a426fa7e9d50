"""Uploaded files. Their bytes are in the warehouse."""

import sqlalchemy as sa

from comporta.catalog.schema.base import Instant, tenant_table

files = tenant_table(
    "files",
    # Its name, whatever the letter case.
    sa.Column("folded", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("uploaded_when", Instant, nullable=False),
    sa.Column("uploaded_by", sa.Text),
)

# The versions that are being written or read, whose bytes stay while the holder lives.
file_pins = tenant_table(
    "file_pins",
    sa.Column("holder", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    # Null while it is being written.
    sa.Column("version", sa.Text),
)
