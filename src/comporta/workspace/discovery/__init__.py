"""From a database's catalogue to flow, table and schedule files."""
