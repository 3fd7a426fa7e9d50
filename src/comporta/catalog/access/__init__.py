"""Users, tokens, logins and the audit log."""
