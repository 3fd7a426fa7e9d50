"""Moved to `queue`."""

from comporta.tenant.runs.queue import QueueWorker

__all__ = ["QueueWorker"]
