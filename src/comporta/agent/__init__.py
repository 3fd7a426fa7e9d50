"""An agent: takes jobs from a server, and runs each in a process of its own."""
