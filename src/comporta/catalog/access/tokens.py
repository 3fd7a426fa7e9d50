"""Tokens are random and long, so a plain hash of one is as good as a slow hash."""

import hashlib
import secrets


def new_token(prefix: str) -> str:
    """The prefix tells people, and scanners of leaks, what it is."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
