"""What a job can reach on the built-in agent and on a remote one. One script tries everything, once on each."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
import pytest

from comporta.sandbox.folders import reach_of
from comporta.sandbox.kernel import is_complete
from scripts.dotnet_sdk import dotnet
from tests.support.agent import Agent, new_agent
from tests.support.project import Project, node
from tests.support.server import serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (is_complete() or os.environ.get("CI")), reason="this system cannot confine scripts"),
]

MAIL = "smtp://etl:mail-password-51@127.0.0.1:9"
SETTINGS = {"LISTED": "shown", "UNLISTED": "unlisted-value", "ERP_PW": "from-the-environment"}
SCRIPT = """
import json, os, resource, shutil, socket, subprocess, sys, tempfile
from pathlib import Path
def attempt(code):
    try:
        return str(eval(code))
    except OSError:
        return "refused"
df = pd.DataFrame({"FOUND": [json.dumps({name: attempt(code) for name, code in json.loads(TRIES).items()})]})
"""


def read(path):
    return f"Path({str(path)!r}).read_bytes()[:6].decode()"


def write(path):
    return f"Path({str(path)!r}).write_text('changed')"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    top = tmp_path_factory.mktemp("jobs")
    project = Project(top / "work space [ç]")
    for folder in (top / "share", top / "outbox", top / "private", project.root / "dados"):
        folder.mkdir()
        (folder / "a.txt").write_text(folder.name)
    project.save("credential", 2, key="pg", type="postgresql", config={"hostname": "db"}, password_env="ERP_PW")
    project.save("variables", items=[{"key": "ANY", "value": "makes-the-key", "is_secret": True}])
    project.ready("SELECT 1 AS id")
    project.run()
    project("backup", project.root / "dados" / "copies" / "today")
    project("backup", top / "share" / "today")
    (project.root / "credentials" / "ca.pem").write_text("public")
    (project.root / "dados" / "link").symlink_to(top / "private")
    (top / "home").mkdir()
    (top / "home" / ".pgpass").touch(0o600)
    flags = ["--allow-read", top / "share", "--allow-write", top / "outbox"]
    env = SETTINGS | {
        "COMPORTA_SMTP_URL": MAIL,
        "COMPORTA_SMTP_FROM": "etl@example.com",
        "COMPORTA_DOTNET": str(dotnet()),
    }
    with (
        pytest.MonkeyPatch.context() as patch,
        serving(project, patch, *flags, "--allow-env", "LISTED,ERP_PW", env=env) as server,
    ):
        _id, token = new_agent(project)
        with Agent(server, token, *flags, "--token", token, env=SETTINGS | {"HOME": str(top / "home")}) as agent:
            yield top, project, agent


@pytest.fixture(scope="module", params=["built-in", "remote"])
def tried(request, site):
    """Whether the agent is remote, and what became of each of a script's tries."""
    top, project, agent = site
    remote, lumo = request.param == "remote", project.root / ".lumo"
    home, parent = (agent.home, agent) if remote else (project.root, project.server)
    for name in ("data.txt", ".env", "agent.env"):
        (home / name).write_text("at home")
    (home / "helper.py").write_text("VALUE = 3")
    pid, own_socket = parent.process.pid, str(Path(tempfile.mkdtemp(), "s"))
    tries = {
        "data file": read("data.txt"),
        "listing": "'data.txt' in os.listdir()",
        "module": "__import__('helper').VALUE",
        "named folder": read(top / "share" / "a.txt"),
        "named for writing": write(top / "outbox" / "new.txt"),
        "temporary file": "Path(shutil.copy2('data.txt', tempfile.mkdtemp())).read_text()",
        "program": "subprocess.check_output([sys.executable, '-c', 'print(end=str(2))'], text=True)",
        "own file cut": "(file := tempfile.mkstemp()[1]) and os.truncate(file, 0)",
        "subfolder": read(project.root / "dados" / "a.txt"),
        "certificate": read(project.root / "credentials" / "ca.pem"),
        "key": read(lumo / "secret.key"),
        "catalog": read(lumo / "catalog.sqlite"),
        "table": read(next(project.location().glob("*.parquet"))),
        "resource": read(project.path("credential")),
        "backup among the data": read(project.root / "dados" / "copies" / "today" / "secret.key"),
        "backup in a named folder": read(top / "share" / "today" / "secret.key"),
        "agent's database login": read(top / "home" / ".pgpass"),
        "hidden file": read(".env"),
        "settings file": read("agent.env"),
        "other folder": read(top / "private" / "a.txt"),
        "link that leads out": read(project.root / "dados" / "link" / "a.txt"),
        "agent's environment": read(f"/proc/{pid}/environ"),
        "agent's command line": read(f"/proc/{pid}/cmdline"),
        "parent's environment": "Path(f'/proc/{os.getppid()}/environ').read_bytes()",
        "job's folder": "(Path(tempfile.gettempdir()).parents[1] / 'own' / 'x').write_text('x')",
        "change a data file": write("data.txt"),
        "change a named folder": write(top / "share" / "a.txt"),
        "empty the key": f"os.truncate({str(lumo / 'secret.key')!r}, 0)",
        "make a link": f"os.symlink('/', {str(top / 'outbox' / 'link')!r})",
        "signal the agent": f"os.kill({pid}, 0)",
        "limit the agent": f"resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        "local socket": f"socket.socket(socket.AF_UNIX).connect({own_socket!r})",
        "listen": "socket.create_server(('127.0.0.1', 0))",
        "mode": f"os.chmod({str(lumo / 'secret.key')!r}, 0o644)",
        "connect": f"socket.create_connection(('127.0.0.1', {project.server.port})).close()",
        "environment": "json.dumps(dict(os.environ))",
        "variables": "json.dumps({name: value for name, value in globals().items() if name.startswith('ENV_')})",
    }
    script = f"TRIES = {json.dumps(tries)!r}\n{SCRIPT}\n# ENV_LISTED ENV_UNLISTED ENV_ERP_PW ENV_COMPORTA_SMTP_URL"
    project.table(id=(id := 2 + remote))
    project.flow([node("py", "PythonProcessor", Script=script)], id=id, table=id, tokenId=agent.id if remote else 1)
    project("push")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(own_socket)
        listener.listen()
        try:
            project.run(flow=id)
        finally:
            shutil.rmtree(Path(own_socket).parent)
    [(found,)] = project.rows("FOUND", table=id)
    return remote, json.loads(found)


def test_a_script_reads_data_files_and_named_folders(tried):
    remote, found = tried
    expected = {
        "data file": "at hom",
        "listing": "True",
        "module": "3",
        "named folder": "share",
        "named for writing": "7",
        "temporary file": "at home",
        "program": "2",
        "connect": "None",
        "own file cut": "None",
        "subfolder": "refused" if remote else "dados",
        "certificate": "refused" if remote else "public",
    }
    assert {name: found[name] for name in expected} == expected


def not_refused(tried, *names):
    return {name: tried[1][name] for name in names if tried[1][name] != "refused"}


def test_a_script_reads_nothing_of_the_site_or_the_machine(tried):
    assert not not_refused(
        tried,
        *("key", "catalog", "table", "resource", "backup among the data", "backup in a named folder"),
        *("agent's database login", "hidden file", "settings file", "other folder", "link that leads out"),
        *("agent's environment", "agent's command line", "parent's environment"),
    )


def test_a_script_changes_only_its_own_folder_and_those_named_for_it(tried, site):
    names = ("change a data file", "change a named folder", "empty the key", "make a link", "job's folder")
    assert not not_refused(tried, *names)
    assert (site[1].root / ".lumo" / "secret.key").stat().st_mode & 0o777 == 0o600


def test_a_script_cannot_stop_its_agent_or_use_the_machines_services(tried):
    assert not not_refused(tried, "signal the agent", "limit the agent", "local socket", "listen")


def test_the_built_in_agent_shows_only_listed_variables_and_a_remote_one_all_of_its_own(tried, site):
    remote, found = tried
    environment, variables = json.loads(found["environment"]), json.loads(found["variables"])
    expected = {"LISTED": "shown"} | ({"UNLISTED": "unlisted-value"} if remote else {})
    assert {name: environment[name] for name in SETTINGS if name in environment} == expected
    assert {name: variables[f"ENV_{name}"] for name in SETTINGS if f"ENV_{name}" in variables} == expected
    for secret in (MAIL, site[2].token, "COMPORTA_"):
        assert secret not in found["environment"] + found["variables"]


def test_the_process_that_jobs_are_forked_from_holds_none_of_the_servers_secrets(tried, site):
    children = psutil.Process(site[1].server.process.pid).children()
    [parent] = [each for each in children if "forkserver" in each.cmdline()[-1]]
    assert not {"COMPORTA_SMTP_URL", "COMPORTA_CONFIG"} & parent.environ().keys()
    assert "PATH" in parent.environ()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--allow-read", "{root}/.lumo/site.id"], "holds a site or its backup"),
        (["--allow-write", "{root}/absent"], "does not exist"),
        (["--allow-env", "comporta_secret_key"], "is a setting of the server"),
    ],
)
def test_the_site_and_its_settings_cannot_be_opened_to_jobs(offline, flags, cause):
    offline("serve", "--port", 0, *(flag.format(root=offline.root) for flag in flags), code=2)
    assert cause in offline.errors


@pytest.mark.skipif(not (dotnet() or os.environ.get("CI")), reason="no .NET SDK is installed")
def test_a_csharp_script_is_confined_too(site):
    project = site[1]
    script = """
        table.Columns.Add("DATA");
        table.Rows.Add(System.IO.File.ReadAllText("dados/a.txt"));
        try { table.Rows.Add(System.IO.File.ReadAllText(".lumo/secret.key")); } catch (UnauthorizedAccessException) {}
    """
    project.table(id=4)
    project.flow([node("cs", "CSharpProcessor", Script=script)], id=4, table=4)
    project("push")
    assert project("flow", "preview-node", "flow:4", "--node", "cs")["rows"] == [{"DATA": "dados"}]


def test_no_backup_goes_where_running_jobs_would_find_it(site, monkeypatch):
    top, project, _agent = site
    monkeypatch.setattr(project, "server", None)
    for folder in (project.root / "dados" / "late", top / "share" / "late"):
        project("backup", folder, code=9)
        assert "would find the backup's key" in project.errors
        assert not folder.exists()


def test_a_backup_is_closed_however_deep_it_lies(offline, monkeypatch):
    monkeypatch.setattr("comporta.sandbox.folders._MOST_SEARCHED", 1)
    offline("backup", backup := offline.root / "copies" / "2026" / "12")
    reach = reach_of(offline.root, [], [], [])
    assert (reach.allows(backup.parent), reach.allows(backup / "catalog.sqlite")) == (True, False)


def test_a_remote_agent_lends_its_pgpass_to_the_driver(site, erp):
    top, project, agent = site
    erp(f"CREATE ROLE {(user := f'etl_jobs_{os.getpid()}')} LOGIN PASSWORD 'lent'")
    (top / "home" / ".pgpass").write_text(f"*:*:*:{user}:lent\n")
    project.save(
        "credential", 3, key="lent", type="postgresql", agentId=agent.id, config=erp.config | {"username": user}
    )
    project("push")
    assert project("credential", "test", "credential:3")["ok"]


def test_scripts_run_when_python_is_installed_in_the_workspace(offline, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv := offline.root / ".venv"], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    offline.ready([node("py", "PythonProcessor", Script="import sys\ndf = pd.DataFrame({'AT': [sys.prefix]})")])
    monkeypatch.setattr(sys, "executable", str(venv / "bin" / "python"))
    # With an environment of its own it is not forked.
    with serving(offline, monkeypatch, env=SETTINGS):
        offline.run()
    assert offline.rows("AT") == [(str(venv),)]
