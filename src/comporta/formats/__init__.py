"""Turns files and JSON, which declare no types, into typed streams."""
