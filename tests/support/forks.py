"""Starts `python -m comporta` by a fork where it can, since the imports are most of a short process's time."""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

COMPORTA = ("-m", "comporta")
_OWN_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("COMPORTA_", "AWS_"))}
"""Taken before any test runs, since the fork server outlives the one that starts it."""


def fresh(program, arguments, folder, **options):
    """A new interpreter, whose outputs are pipes of text unless Popen's `options` say otherwise."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *program, *map(str, arguments)], cwd=folder, text=True, **pipes | options)


def start(program, arguments, folder, env=os.environ, stderr=subprocess.PIPE):
    """As `fresh`, but forked, unless it is a `-c` program or speaks another language than the fork server."""
    if program[0] != "-c" and sys.platform == "linux" and env.get("COMPORTA_LANG") == "en":
        return Forked(program, list(map(str, arguments)), folder, env, stderr)
    return fresh(program, arguments, folder, env=env, stderr=stderr)


@cache
def _fork_server():
    ours, theirs = socket.socketpair()
    environment = _OWN_ENVIRONMENT | {"COMPORTA_LANG": "en", "AWS_EC2_METADATA_DISABLED": "true"}
    with theirs:
        program, file = [Path(__file__).with_name("fork_server.py")], theirs.fileno()
        process = fresh(program, [file], None, env=environment, pass_fds=[file])

    @atexit.register
    def end():
        # Its outputs are not read to their end, which a process that a failed test left behind would put off.
        with process:
            ours.close()

    assert ours.recv(1), process.communicate()[1]
    return ours


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, program, arguments, folder, env, errors):
        self.args, self.returncode = arguments, None
        self._link, theirs = socket.socketpair()
        with theirs, ExitStack() as sent:
            self.stdout, output = _pipe(sent)
            self.stderr, errors = _pipe(sent) if errors == subprocess.PIPE else (None, errors.fileno())
            socket.send_fds(_fork_server(), [b"."], [theirs.fileno(), output, errors])
        command = {"program": program, "arguments": arguments, "folder": str(folder), "environment": dict(env)}
        self._link.sendall(json.dumps(command).encode() + b"\n")
        self.pid = self._number()

    def _number(self):
        line = b""
        while not line.endswith(b"\n"):
            line += (byte := self._link.recv(1))
            assert byte, "the fork server is gone"
        return int(line)

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            ending = select.poll()
            ending.register(self._link, select.POLLIN)
            if not ending.poll(None if timeout is None else timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._link:
                self.returncode = self._number()
        return self.returncode

    def communicate(self, timeout=None):
        with self.stdout, self.stderr, ThreadPoolExecutor() as readers:
            texts = readers.submit(self.stdout.read), readers.submit(self.stderr.read)
            try:
                self.wait(timeout)
            finally:
                self.kill()
            return tuple(text.result() for text in texts)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _pipe(sent):
    reading, writing = os.pipe()
    sent.callback(os.close, writing)
    return os.fdopen(reading, encoding="utf-8"), writing
