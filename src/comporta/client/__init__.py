"""A tenant on a server, behind the same methods as an embedded one."""
