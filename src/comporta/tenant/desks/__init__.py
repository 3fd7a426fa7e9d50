"""Drafts, clones and publishing."""
