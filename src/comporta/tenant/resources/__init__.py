"""The rules for changing resources."""
