"""A command that runs until it is stopped, as a process with a log."""

import json
import os
import signal

from tests.support import forks


class Daemon:
    """A subclass has a `start`, which calls `_launch`."""

    def __init__(self, folder, log, env):
        self._folder, self._log, self.env, self.process = folder, log, env or {}, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, kind, *_exception):
        self.stop()
        print(self.log)
        assert kind or "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(90)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def _launch(self, program, *arguments, **env):
        """Gives the `data` that it prints when it is ready. An `env` beyond settings takes a fresh interpreter."""
        arguments, env = [*arguments, "--format", "json"], {**os.environ, **env, **self.env}
        with self._log.open("a") as log:
            start = forks.start if all(name.startswith("COMPORTA_") for name in self.env) else forks.fresh
            self.process = start(program, arguments, self._folder, env=env, stderr=log)
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line)["data"]
