"""Alerts to be sent."""
