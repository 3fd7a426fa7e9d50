"""The use cases, over a catalog and a warehouse."""
