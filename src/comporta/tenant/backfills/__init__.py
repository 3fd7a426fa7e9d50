"""Backfills: which of their slices are finished, and may be skipped."""
