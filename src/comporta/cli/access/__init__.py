"""The commands of logins, users, tokens and tenants."""
