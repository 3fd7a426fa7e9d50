"""The work of HTTPRequest."""
