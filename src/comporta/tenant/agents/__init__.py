"""A tenant's agents: their tokens and health, and the jobs that they are handed."""
