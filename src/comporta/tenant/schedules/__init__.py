"""Schedules at work: their firings, past and to come."""
