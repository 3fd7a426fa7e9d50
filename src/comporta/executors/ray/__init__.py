"""Runs slices as tasks of a Ray cluster: `executor` decides, `driver` talks to Ray, and `worker` is on the nodes."""
