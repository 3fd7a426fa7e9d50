"""What a migration left to do."""

import sqlalchemy as sa

from comporta.catalog.schema.base import metadata

# Work that needs the site's key, which the command that migrates may lack.
chores = sa.Table("chores", metadata, sa.Column("name", sa.Text, primary_key=True))
