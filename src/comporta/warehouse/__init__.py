"""Delta Lake tables: plan, gate, commit and read."""
