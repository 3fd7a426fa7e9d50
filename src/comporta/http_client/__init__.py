"""The HTTP client that HTTPRequest and the calls to language models share."""
