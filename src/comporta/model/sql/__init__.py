"""Reads and edits a query at its tokens: variables, the bounds of a load, and ranges."""
