"""Schedules' clocks and firings."""
