"""Findings about a set of resources, made offline."""
