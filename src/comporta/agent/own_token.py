"""Keeps the agent's token from the flows that it runs."""

import ctypes
import os
import sys

_SET_DUMPABLE = 4


def hide_token(token: str) -> None:
    """Hides the token before any child starts, since flows see the environment as `ENV_*` and scripts inherit it."""
    for name in [name for name, value in os.environ.items() if token in value]:
        del os.environ[name]
    sys.argv[:] = [each for each in sys.argv if token not in each]
    if sys.platform == "linux":
        # The environment that this process began with stays in /proc, for any process of the same user to read.
        ctypes.CDLL(None).prctl(_SET_DUMPABLE, 0, 0, 0, 0)
