"""Agents' tokens, reports and jobs."""
