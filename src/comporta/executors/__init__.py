"""The executors: threads, and Ray."""
