"""From a database's catalogue to flow and table files."""
