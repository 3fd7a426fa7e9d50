"""Keeps the processes that run users' work from the rest of the machine."""
