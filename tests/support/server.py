"""`comporta serve`, as a process on loopback."""

import uuid
from contextlib import closing, contextmanager

import httpx

from comporta.catalog.site import Site
from comporta.tenant.access.identity import admit
from tests.support.daemon import Daemon
from tests.support.forks import COMPORTA
from tests.support.project import TENANT


class Server(Daemon):
    """Serves a project's workspace. `api` is an admin's client, whose paths start at the tenant."""

    def __init__(self, project, *flags, env=None, program=COMPORTA):
        super().__init__(project.root, project.root.parent / f"server-{uuid.uuid4().hex}.log", env)
        self.project, self.flags, self.program, self.port, self._clients = project, flags, program, 0, []
        self.token = self.user("admin", tenant=getattr(project, "tenant", TENANT))

    def __enter__(self):
        self.start()
        self.api = self.client(self.token)
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        super().__exit__(*exception)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """Again on the same port, after `stop`."""
        url = self._launch(self.program, "serve", "--port", self.port, *self.flags)["url"]
        self.port = int(url.rpartition(":")[2])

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
