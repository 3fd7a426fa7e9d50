"""Moved to `agent/processes.py`."""

from comporta.agent.processes import hide_token as hide_token
