"""Imported by the process that killed runs are forked from: loading all this would be most of each one's time."""

import gc

from tests.support import fork_server, project

fork_server.load()
project.command()
gc.freeze()
