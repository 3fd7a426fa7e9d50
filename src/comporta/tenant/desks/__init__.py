"""Drafts, clones, publishing and earlier versions."""
