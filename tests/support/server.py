"""`comporta serve`, as a process on loopback."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager

import httpx

from comporta.catalog.site import Site
from comporta.tenant.access.identity import admit
from tests.support.project import TENANT


class Server:
    """Serves a project's workspace. `api` is an admin's client, whose paths start at the tenant."""

    def __init__(self, project, *flags, env=None, program=("-m", "comporta")):
        self.project, self.flags, self.env, self.program = project, flags, env or {}, program
        self.port, self.process, self._clients = 0, None, []
        self._log = project.root.parent / f"server-{uuid.uuid4().hex}.log"
        self.token = self.user("admin")

    def __enter__(self):
        self.start()
        self.api = self.client(self.token)
        return self

    def __exit__(self, kind, *_exception):
        for client in self._clients:
            client.close()
        self.stop()
        print(self.log)
        assert kind or "Traceback" not in self.log, self.log

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def start(self):
        """Again on the same port, after `stop`."""
        command = [sys.executable, *self.program, "serve", "--port", self.port, "--format", "json", *self.flags]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.project.root,
                env={**os.environ, **self.env},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        line = self.process.stdout.readline()
        assert line, self.log
        self.port = int(json.loads(line)["data"]["url"].rpartition(":")[2])

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(90)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def user(self, role, name=None, tenant=TENANT):
        """Gives a token of a new user."""
        with closing(Site(self.project.root / ".lumo")) as site:
            return admit(site, tenant, name or f"{role}-{uuid.uuid4().hex[:8]}", role)

    def client(self, token, path=f"/api/v1/tenants/{TENANT}"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(httpx.Client(base_url=self.url + path, headers=headers, timeout=120, trust_env=False))
        return self._clients[-1]


@contextmanager
def serving(project, monkeypatch, *flags, **options):
    """Inside, the project's commands go through a server, as an admin."""
    with Server(project, *flags, **options) as server:
        monkeypatch.setenv("COMPORTA_TOKEN", server.token)
        project.server = server
        try:
            yield server
        finally:
            project.server = None
