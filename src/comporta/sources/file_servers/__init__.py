"""Servers that hold files: their credentials, and how files are fetched from them."""
