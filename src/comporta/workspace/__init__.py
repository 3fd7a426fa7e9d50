"""Working copies of a tenant's resources: status, diff, push, pull and scaffolds."""
