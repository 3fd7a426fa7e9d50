"""The routes under /api/v1. Each is a thin call to a use case; its function's name is its operation's id."""
