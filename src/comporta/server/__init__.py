"""`comporta serve`: the REST API, and the work that goes on behind it."""
