"""Where the migrations start. Nothing is older, and a new catalog is made from `catalog/tables`."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
