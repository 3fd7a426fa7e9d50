"""The work of AIExtract."""
