"""A tenant's tables: reading, querying and keeping them up."""
