"""A tenant's agents: their tokens and their health."""
