"""For authors of sources: `comporta.testing.sources` has the suite that every source passes. It needs pytest."""
