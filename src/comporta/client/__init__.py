"""A tenant on a server, behind the same protocols as an embedded one."""
