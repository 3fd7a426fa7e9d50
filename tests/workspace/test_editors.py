import json
import shutil
import textwrap
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from comporta.model.refs import FOLDERS
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import credential_types
from comporta.workspace import scaffolds
from tests.support.project import invoke

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def misfits(tmp_path_factory):
    """Gives where a text breaks the schema that the editor's settings name for a folder."""
    root = tmp_path_factory.mktemp("editors")
    assert invoke("init", 1, root)[0] == 0
    named = json.loads((root / ".vscode" / "settings.json").read_bytes())["yaml.schemas"]
    schemas = {globs[0].partition("/")[0]: json.loads((root / path).read_bytes()) for path, globs in named.items()}
    assert set(schemas) == set(FOLDERS.values())
    for schema in schemas.values():
        Draft7Validator.check_schema(schema)

    def check(folder, text):
        documents = json.loads(json.dumps(list(YAML(typ="safe").load_all(text)), default=str))
        return [error.json_path for each in documents for error in Draft7Validator(schemas[folder]).iter_errors(each)]

    return check


def flow_with(node, more=""):
    return f"nome: x\nload_type: Total\n{more}nodes:\n  Connections: []\n  Processors:\n{textwrap.indent(node, '  ')}"


def test_the_demo_the_examples_and_the_scaffolds_fit_the_schemas(misfits, tmp_path):
    paths = [*(ROOT / "src/comporta/demo").glob("*/*/*.yaml"), *(ROOT / "examples").glob("*/*/*.yaml")]
    texts = [(path.parent.name, path.read_text(encoding="utf-8")) for path in paths]
    assert len(texts) > 20
    texts += [(folder, scaffolds.file_text(kind, tmp_path)) for kind, folder in FOLDERS.items()]
    texts += [("credentials", scaffolds.credential_text("x", type)) for type in credential_types()]
    texts += [("flows", flow_with(scaffolds.node_text(kind))) for kind in node_kinds().values()]
    assert [(text, found) for folder, text in texts if (found := misfits(folder, text))] == []


@pytest.mark.parametrize(
    ("folder", "text", "places"),
    [
        ("flows", "{id: 1, kind: table, lumo: v2, tenantId: 1}", ["$.kind"]),
        ("flows", flow_with("- {internalId: a, kind: Jion}"), ["$.nodes.Processors[0].kind"]),
        (
            "flows",
            flow_with("- {internalId: a, kind: Union, options: {Distinct: 3}}"),
            ["$.nodes.Processors[0].options.Distinct"],
        ),
        ("flows", flow_with("- {internalId: a, kind: Union, options: null}", "write_mode: ''\n"), []),
        ("tables", "{nome: x, key_type: null, version: 3}", []),
        ("tables", "{nome: x, key_type: uniqe}", ["$.key_type"]),
        ("credentials", "{nome: x, key: x, type: postgres, config: {host: h, database: d, username: u}}", []),
        ("credentials", "{nome: x, key: x, type: duckdb, config: {database: 1}}", ["$.config.database"]),
    ],
)
def test_a_schema_goes_by_the_document_the_kind_and_the_type(misfits, folder, text, places):
    assert misfits(folder, text) == places


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        (b"", {}),
        (b"// {mine}\r\n{\r\n  // nothing yet\r\n}", {}),
        (b'{\n    "editor.rulers": [120] // mine\n}\n', {"editor.rulers": [120]}),
    ],
)
def test_init_adds_to_the_users_settings_once(tmp_path, before, kept):
    (settings := tmp_path / ".vscode" / "settings.json").parent.mkdir()
    settings.write_bytes(before)
    for _time in range(2):
        assert invoke("init", 1, tmp_path)[::2] == (0, "")
    after = settings.read_bytes()
    assert (after.count(b"yaml.schemas"), after.count(b"//")) == (1, before.count(b"//"))
    found = json.loads(b"\n".join(line.partition(b"//")[0] for line in after.splitlines()))
    assert (len(found.pop("yaml.schemas")), found) == (len(FOLDERS), kept)


def test_init_leaves_the_users_own_schemas_alone_and_says_so(tmp_path):
    (settings := tmp_path / ".vscode" / "settings.json").parent.mkdir()
    settings.write_text(own := '{"yaml.schemas": {"mine.json": "*.yaml"}}')
    code, _output, errors = invoke("init", 1, tmp_path)
    assert (code, settings.read_text(), ".lumo/schemas" in errors) == (0, own, True)


def test_the_schemas_follow_an_upgrade(offline, monkeypatch):
    schema = offline.root / ".lumo" / "schemas" / "flow.json"
    schema.write_text("old")
    offline("lint")
    assert schema.read_text() == "old"
    monkeypatch.setattr("comporta.workspace.schemas.version", lambda _name: "99")
    offline("push")
    assert "Processors" in schema.read_text(encoding="utf-8")
    shutil.rmtree(schema.parent)
    offline("pull")
    assert schema.exists()


def test_init_succeeds_without_the_settings_and_says_so(tmp_path):
    (tmp_path / ".vscode").write_text("mine")
    code, _output, errors = invoke("init", 1, tmp_path)
    assert (code, (tmp_path / ".vscode").read_text(), "settings.json could not be set up" in errors) == (
        0,
        "mine",
        True,
    )
