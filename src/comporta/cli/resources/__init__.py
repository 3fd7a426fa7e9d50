"""The commands that make, show, push and pull resources."""
