"""Stored secrets: where each may go, and what only an admin may allow."""
