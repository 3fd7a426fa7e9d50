"""Makes and hashes tokens. They are random and long, so a plain hash is as safe as a slow one."""

import hashlib
import secrets


def new_token(prefix: str) -> str:
    """Makes a random token. Its prefix tells people, and leak scanners, what it is for."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
