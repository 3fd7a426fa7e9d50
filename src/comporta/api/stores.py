"""What all layers know of a warehouse on S3."""

from comporta.model.errors import ComportaError

KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


class StoreError(ComportaError):
    """The store could not be reached, or refused. That says nothing of what is in it."""


class InDoubtError(StoreError):
    """A commit was sent, and whether it landed is not known."""
