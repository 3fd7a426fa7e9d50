import os
import shutil
import subprocess
import sys

import pytest

from tests.support.project import invoke


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A workspace with no tenant, since completion asks none."""
    root = tmp_path / "work space"
    files = {
        ".lumo/workspace.json": '{"version": 1, "tenantId": 1, "server": "http://127.0.0.1:1"}',
        "flows/vendas--1.yaml": "",
        "flows/old/Pedidos $(x)--2.yml": "",
        "flows/twin--3.yaml": "",
        "flows/twin--4.yaml": "",
        "flows/2024--5.yaml": "",
        "flows/by-hand.yaml": "{id: 6, kind: flow, lumo: v2, tenantId: 1}\n---\nnome: x\n",
        "flows/broken.yaml": "\t",
        "tables/vendas--1.yaml": "",
        "dw-desks/comercial--1.yaml": "",
        "variables/tenant.yaml": "{kind: variables, lumo: v2, tenantId: 1}\n---\nitems: []\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def offered(monkeypatch):
    def ask(line):
        with monkeypatch.context() as patch:
            patch.setenv("_COMPORTA_COMPLETE", "complete_fish")
            patch.setenv("_TYPER_COMPLETE_FISH_ACTION", "get-args")
            patch.setenv("_TYPER_COMPLETE_ARGS", f"comporta {line}")
            code, output, errors = invoke()
        assert (code, errors) == (0, "")
        return " ".join(each.partition("\t")[0] for each in output.splitlines())

    return ask


def test_each_place_offers_what_fits_it(folder, offered):
    expected = {
        "sc": "scaffold schema schedule",
        "--version flow ver": "verify versions",
        "flow run --dr": "--dry-run",
        "new flow --load-type T": "Total Temporal",
        "flow run ": "flow:3 flow:4 flow:5 flow:6 flow:pedidos-x flow:vendas",
        "flow run flow:3 ve": "vendas",
        "table preview ": "table:vendas",
        "new table --from-flow flow:v": "flow:vendas",
        "flow publish 1 --desk c": "comercial",
        "push ta": "table:vendas",
        "diff v": "variables",
        "list s": "schedule",
        "scaffold n": "node",
        "scaffold flow ": "",
        "schema node Py": "PythonProcessor PythonConfigurator",
        "new credential --type po": "postgresql",
        "flow verify 1 --context Temporal:D": "Temporal:Days:7 Temporal:Days:30",
        "flow run 1 --context=Temporal:Fu": "--context=Temporal:Future:30",
        "flow logs --tail many flow:v": "flow:vendas",
    }
    assert {line: offered(line) for line in expected} == expected


def test_outside_a_sound_workspace_no_reference_is_offered(folder, offered, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert offered("flow run ") == ""
    assert offered("table preview --workspace 'work space' ") == "table:vendas"
    (folder / ".lumo" / "workspace.json").write_text("[]")
    assert offered("table preview --workspace 'work space' ") == ""


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell"])
def test_a_script_serves_both_programs(shell):
    code, script, _errors = invoke("completion", shell)
    assert (code, "_COMPORTA_COMPLETE" in script, "_LUMO_COMPLETE" in script) == (0, True, True)


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_the_tab_key_in_bash(folder, tmp_path):
    for name in ("comporta", "lumo"):
        (tmp_path / name).write_text(f"#!{sys.executable}\nfrom comporta.cli.main import {name}\n{name}()\n")
        (tmp_path / name).chmod(0o755)
    expected = {
        "comporta flow preview-\t": "comporta flow preview-node",
        "lumo flow run flow:ve\t--context=Temporal:Fu\t": "lumo flow run flow:vendas --context=Temporal:Future:30",
        "comporta table export table:\t": "comporta table export table:vendas",
        'comporta info --workspace "../work space" dw\t': "comporta info --workspace ../work space dw-desk:comercial",
        "comporta lint tables/\t": "comporta lint tables/vendas--1.yaml",
    }
    # Ctrl-A goes back to the line's start, so that it is printed rather than run.
    keys = 'eval "$(comporta completion bash)"\n' + "".join(f"{line}\x01echo \n" for line in expected)
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path), "INPUTRC": os.devnull}
    done = subprocess.run(
        ["bash", "--norc", "-i"],
        input=keys,
        env=os.environ | environment | {"TERM": "dumb"},
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=240,
    )
    assert done.stdout.splitlines() == list(expected.values()), done.stderr


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_is_given_whole_words_and_apostrophes(folder, monkeypatch):
    monkeypatch.setenv("_COMPORTA_COMPLETE", "complete_zsh")
    for line, words in [("flow run 1 --context=Temporal:Fu", '"--context=Temporal'), ("list --rem", "tenant's")]:
        monkeypatch.setenv("_TYPER_COMPLETE_ARGS", f"comporta {line}")
        script = '_arguments() { print -r -- "$@" }; ' + invoke()[1]
        assert words in subprocess.run(["zsh", "-fc", script], capture_output=True, text=True, timeout=60).stdout
