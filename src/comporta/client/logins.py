"""The token that this user has for each server."""

import os

TOKEN_VARIABLE = "COMPORTA_TOKEN"


def token_for(server: str) -> str | None:
    return os.environ.get(TOKEN_VARIABLE)
