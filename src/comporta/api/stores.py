"""The errors of a warehouse on S3, and the environment variables that hold its keys."""

from comporta.model.errors import ComportaError

KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


class StoreError(ComportaError):
    """The store could not be reached, or refused. That says nothing of what is in it."""


class InDoubtError(StoreError):
    """A commit was sent, and whether it landed is not known."""
