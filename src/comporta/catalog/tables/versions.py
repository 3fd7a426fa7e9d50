"""Earlier versions of resources."""
