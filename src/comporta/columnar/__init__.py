"""Streams, exact types, Parquet files and DuckDB sessions: the ground that every stage of a run shares."""
