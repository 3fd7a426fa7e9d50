"""Where the migrations start. Nothing is older, and a new catalog is made from `catalog/schema`."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
