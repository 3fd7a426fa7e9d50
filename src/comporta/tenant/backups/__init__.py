"""Backing up a site, and restoring it."""
