"""For whom a query runs, which decides the workers that it may use on a server."""

from typing import Literal

Asker = Literal["user", "load", "check", "preview"]
"""Each kind has workers of its own, so that slow ones of one kind hold up no other."""
