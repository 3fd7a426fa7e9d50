"""Talking HTTP: what HTTPRequest and language models share."""
