"""The routes under /api/v1. A function's name is its operation's, in the OpenAPI and in the audit log."""
