"""The files that users upload: keeping them, and handing them to jobs."""
