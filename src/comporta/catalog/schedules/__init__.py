"""Schedules' clocks, firings and polls."""
