"""Moved to `delivery`."""

from comporta.tenant.alerts.delivery import try_alert

__all__ = ["try_alert"]
