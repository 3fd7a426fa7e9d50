import pytest
from ruamel.yaml import YAML

from comporta.model.refs import FOLDERS
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import credential_types
from tests.support.project import Project, warned


@pytest.mark.parametrize(
    ("load_type", "context", "key"),
    [("Total", None, []), ("Temporal", "Temporal:Year:2020", []), ("Incremental", None, ["--key", "ID"])],
)
def test_new_resources_run_as_they_are_written(tmp_path, erp, load_type, context, key):
    erp("CREATE TABLE pedidos AS SELECT 1 AS id, date '2020-05-01' AS data_emissao, now() AS atualizado_em")
    project = Project(tmp_path / "new", erp)
    project.path("credential").unlink()
    credential = (
        project.root / project("new", "credential", "--type", "postgres", "--name", "ERP Produção")["resource"]["path"]
    )
    text = credential.read_text().replace("localhost", "127.0.0.1").replace("# port: 5432", f"port: {erp.port}")
    credential.write_text(text.replace("database: erp", f"database: {erp.name}").replace("etl", "postgres"))
    flow = project("new", "flow", "--name", "Pedidos: ação #1", "--load-type", load_type)["resource"]
    assert flow == {"kind": "flow", "id": 1, "path": "flows/pedidos-acao-1--1.yaml"}
    comments = [
        line for line in (project.root / flow["path"]).read_text().splitlines() if line.lstrip().startswith("#")
    ]
    table = project("new", "table", "--from-flow", "flow:pedidos-acao-1", "--node", "origem", *key)["resource"]
    assert table["path"] == "tables/pedidos-acao-1--1.yaml"
    assert set(comments) <= set((project.root / flow["path"]).read_text().splitlines())
    assert project.issues() == []
    assert list(warned(project.run(context, "--push"))) == (["history-missing"] if load_type == "Temporal" else [])
    assert project.ids() == [1]
    payload = project("info", "flow:1")["payload"]
    assert payload["table"] == {"id": 1, "nome": "pedidos_acao_1"}
    assert ("load_type_column" in payload) == (load_type != "Total")
    project("new", "table", "--from-flow", "flow:1", "--node", "origem", code=9)


@pytest.mark.both_ways
def test_new_table_adds_a_sink_where_there_is_none(offline):
    nodes = {"Processors": [offline.query("SELECT 1 AS id")], "Connections": []}
    offline.save("flow", 1, load_type="Total", nodes=nodes)
    offline.table(id=40)
    offline("new", "table", "--from-flow", "flow:1", "--node", "sorce", code=5)
    assert offline("new", "table", "--from-flow", "flow:1", "--node", "source")["resource"]["id"] == 41
    offline.run(None, "--push")
    assert offline.ids(41) == [1]


@pytest.mark.parametrize("kind", FOLDERS)
def test_each_scaffold_is_a_valid_file_and_names_every_key(offline, kind):
    text = offline.text("scaffold", kind).replace("key: erp", "key: other")
    (offline.root / FOLDERS[kind]).mkdir(exist_ok=True)
    (offline.root / FOLDERS[kind] / "scaffold.yaml").write_text(text)
    assert offline("lint")["errorCount"] == 0
    assert all(f"{key}:" in text for key in offline("schema", kind)["properties"].keys() - {"table", "originFlowId"})


@pytest.mark.parametrize("kind", node_kinds())
def test_each_node_scaffold_fits_its_own_options(offline, kind):
    text = offline.text("scaffold", "node", kind)
    [node] = YAML().load(text)
    assert node_kinds()[kind].name == kind
    assert not node_kinds()[kind].options.model_validate(node["options"] or {}).model_extra
    assert all(f"{key}:" in text for key in offline("schema", "node", kind)["properties"])


@pytest.mark.parametrize("type", credential_types())
def test_each_type_of_credential_can_be_made(offline, type):
    offline("new", "credential", "--type", type, "--name", "Outra")
    assert offline.issues() == []
