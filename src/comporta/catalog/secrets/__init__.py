"""Encrypted secrets, and admins' approvals."""
