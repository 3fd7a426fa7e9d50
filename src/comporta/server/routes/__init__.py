"""The routes under /api/v1. `operations` makes the plain ones from their rows; the others are written by hand.

A route's name, which is its row's or else its function's, is its operation's id in the OpenAPI and in the audit log.
"""
