"""A workspace whose jobs have an agent's reach but no help from the kernel, as on Windows and macOS."""

import json

from comporta.sandbox.reach import Reach
from comporta.sandbox.system import system_paths
from comporta.tenant.runs.host import EmbeddedHost
from tests.support.project import Project, invoke, node


class Place:
    """Beside the workspace lie `outside`, and `named` and `written` as if named by --allow-read and --allow-write."""

    def __init__(self, folder, monkeypatch):
        self.project = Project(folder / "work space [ç]")
        self.home = self.project.root
        self.outside, self.named, self.written = (folder / name for name in ("outside", "named", "written"))
        self.closed = self.home / "closed"
        folders = (self.home / "dados", self.named, self.written, self.outside, self.closed)
        for number, each in enumerate(folders, 1):
            each.mkdir()
            (each / "a.csv").write_text(f"id\n{number}\n")
        closed = (self.home / ".lumo", self.closed)
        system = tuple(system_paths(closed))
        self.reach = Reach(self.home, (self.home, self.named), (self.written,), closed, system, on_server=True)
        monkeypatch.setattr(EmbeddedHost, "reach", self.reach)
        monkeypatch.chdir(self.home)

    def read(self, path, kind="ExtractStaticCSV"):
        """The ids, or the run's message."""
        self.project.ready([node("file", kind, Path=str(path))])
        record = self._call("flow", "run", "flow:1")
        return self.project.ids() if record["success"] else record["message"]

    def ask(self, type, sql="SELECT 1 AS id", password=None, **config):
        """The rows of `credential query`, or the error."""
        config = {key: value if isinstance(value, int | dict) else str(value) for key, value in config.items()}
        self.project.save("credential", 2, key="other", type=type, config=config, password=password, retries=0)
        self.project("push")
        found = self._call("credential", "query", "credential:2", "--sql", sql)
        return [list(row.values()) for row in found["rows"]] if found else " ".join(self.errors.split())

    def _call(self, *arguments):
        _code, output, self.errors = invoke(*arguments, "--workspace", self.home, "--format", "json")
        assert "COMPORTA_DEBUG" not in output + self.errors
        return json.loads(output)["data"] if output else None
