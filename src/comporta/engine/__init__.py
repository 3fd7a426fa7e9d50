"""Runs a job's graph and stages what reaches its sinks."""
