"""Resources, secrets, runs and leases, by tenant."""
