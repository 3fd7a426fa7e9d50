"""Imported first by the process that children are forked from: starts it again, without its parent's secrets.

Taking them out of `os.environ` would leave them in its memory and in /proc, and so in every child's.
"""

import os
import sys

from comporta.model.environment import for_jobs

if sys.orig_argv[-1].startswith("from multiprocessing.forkserver"):
    _kept = for_jobs(os.environ, on_server=True)
    if _kept != dict(os.environ):
        os.execve(sys.executable, sys.orig_argv, _kept)
