"""The editor: drawing a flow, saving it beside other people, and its clones and versions."""

import difflib
import re

import pytest
from playwright.sync_api import expect

from tests.support.server import serving

GRAPH = """\
nome: Pedidos
# Small enough to read whole.
load_type: Total
nodes:
  Processors:
    - internalId: pedidos
      kind: ExtractPostgreSQL
      inputs: []
      options:
        Credential: erp  # the replica
        SQL: SELECT 1 AS id
      x: 0.10000000000000000001
      y: 0
    # Finance reads this table.
    - internalId: destino
      kind: InsertDatawarehouse
      inputs:
        - ExtractPostgreSQL|pedidos
      options:
        TableID: 1
      x: 560
      y: 0
  Connections:
    - from: pedidos
      to: destino
"""


@pytest.fixture
def pedidos(project, monkeypatch):
    """Pushed before there is a server, so it is nobody's draft."""
    project.table()
    project.flow("SELECT 1").write_text(f"id: 1\nkind: flow\nlumo: v2\ntenantId: 7\n---\n{GRAPH}", encoding="utf-8")
    project("push")
    project("pull")
    with serving(project, monkeypatch):
        yield project


def wires(user):
    return user.page.get_by_role("group", name=re.compile(r"^From \w+ to \w+$"))


def rename(user, old, new):
    user.card(old).click()
    expect(user.field("Node name")).to_have_value(old)
    user.field("Node name").fill(new)
    user.page.keyboard.press("Enter")
    expect(user.card(new)).to_be_visible()


def whole_graph(user):
    user.button("Close the panel").click()
    user.button("Fit to the screen").click()


def menu(user, item):
    user.button("More actions").click()
    user.page.get_by_role("menuitem", name=item).click()


def saved(user):
    expect(user.page.get_by_text("All saved")).to_be_visible()


def stored(project, id=1):
    return project.server.api.get(f"resources/flow/{id}").json()["payload"]


def pulled_lines(project):
    before = project.path("flow").read_text(encoding="utf-8").splitlines()
    project("pull")
    changes = difflib.ndiff(before, project.path("flow").read_text(encoding="utf-8").splitlines())
    return [f"{line[0]} {line[1:].strip()}" for line in changes if line[0] in "+-"]


def test_what_is_drawn_comes_back_through_pull_as_a_small_diff(pedidos, visit):
    user = visit(pedidos.server, "editor", "flows/1")
    page = user.page
    rename(user, "pedidos", "origem")
    page.keyboard.press("Control+s")
    saved(user)
    assert sorted(pulled_lines(pedidos)) == sorted(
        f"{sign} {line.format(name=name, version=version)}"
        for sign, name, version in (("-", "pedidos", 1), ("+", "origem", 2))
        for line in (
            "- internalId: {name}",
            "complete_id: ExtractPostgreSQL|{name}",
            "- ExtractPostgreSQL|{name}",
            "- from: {name}",
            "version: {version}",
        )
    )

    user.button("Add PostgreSQL").click()
    whole_graph(user)
    user.button("Add Join").drag_to(page.get_by_label("Canvas"), target_position={"x": 520, "y": 480})
    whole_graph(user)
    user.connect("postgresql_1", "join_1")
    user.connect("origem", "join_1")
    for source, target, why in [
        ("origem", "join_1", "join_1 already reads origem."),
        ("join_1", "origem", "That would make a cycle"),
        ("join_1", "destino", "destino has all the inputs that it takes (1)"),
    ]:
        user.connect(source, target)
        expect(page.get_by_text(why)).to_be_visible()
    expect(wires(user)).to_have_count(3)
    user.card("From origem to destino").press("Enter")
    user.button("Remove the connection").click()
    user.connect("join_1", "destino")
    user.card("join_1").press("Enter")
    user.button("Move origem up").press("Enter")
    expect(user.card("Inputs")).to_contain_text("origemprimarypostgresql_1secondary")

    expect(user.card("join_1").get_by_role("img", name="ChavesPrimario")).to_be_visible()
    user.card("postgresql_1").click()
    page.keyboard.press("Delete")
    expect(wires(user)).to_have_count(2)
    expect(user.card("join_1").get_by_role("img", name="the number of inputs is 1")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(wires(user)).to_have_count(3)

    user.button("Fit to the screen").click()
    user.card("destino").drag_to(page.get_by_label("Canvas"), target_position={"x": 800, "y": 90}, steps=5)
    user.button("Undo").click()
    user.button("Save").click()
    saved(user)
    expect(page.get_by_text("Unfinished", exact=True)).to_be_visible()
    graph = stored(pedidos)["nodes"]
    origem, destino, added, join = graph["Processors"]
    assert (origem["x"], destino["x"]) == ({"$decimal": "0.10000000000000000001"}, 560)
    assert (added["options"], join["inputs"]) == ({"Credential": "erp"}, ["origem", "postgresql_1"])
    assert [(edge["from"], edge["to"]) for edge in graph["Connections"]] == [
        ("postgresql_1", "join_1"),
        ("origem", "join_1"),
        ("join_1", "destino"),
    ]
    assert [line for line in pulled_lines(pedidos) if "#" in line] == []
    user.button("Redo").click()
    page.keyboard.press("Control+s")
    saved(user)
    lines = [re.sub(r"-?\d+$", "N", line) for line in pulled_lines(pedidos)]
    assert sorted(lines) == [f"{sign} {key}: N" for sign in "+-" for key in ("version", "x", "y")]


def test_two_people_save_one_flow_and_then_clone_publish_and_restore_it(pedidos, visit):
    one, other = (visit(pedidos.server, "editor", "flows/1") for _each in range(2))
    page = other.page
    other.field("Flow name").fill("Pedidos do ERP")
    rename(one, "destino", "dw")
    one.button("Save").click()
    saved(one)
    other.button("Save").click()
    expect(page.get_by_role("alert").filter(has_text=f"changes by {one.name}")).to_contain_text("Nodes")
    saved(other)
    flow = stored(pedidos)
    assert (flow["nome"], flow["nodes"]["Connections"]) == ("Pedidos do ERP", [{"from": "pedidos", "to": "dw"}])

    one.field("Flow name").fill("Vendas")
    one.button("Save").click()
    one.settle("Name", "Theirs Pedidos do ERP")
    one.confirm("Save")
    expect(one.field("Flow name")).to_have_value("Pedidos do ERP")
    assert stored(pedidos)["version"] == 3

    menu(other, "Clone")
    other.button("Clone").click()
    expect(page.get_by_role("link", name="Clone of Pedidos do ERP")).to_be_visible()
    page.get_by_role("tab", name="YAML").click()
    text = pedidos.server.api.post("flows/2/to-yaml", json={"body": stored(pedidos, 2)}).json()["text"]
    other.write("YAML of the flow", "nome: x\nload_type: Total\nnodes: 5")
    expect(page.get_by_text("Line 3:")).to_be_visible()
    other.write("YAML of the flow", text.replace("load_type: Total", "load_type: Total\nwrite_mode: append"))
    other.button("Save").click()
    page.get_by_role("dialog", name="The flow was not saved").get_by_role("button", name="load-pair").click()
    expect(page).to_have_url(re.compile(r"/flows/2\?tab=load$"))
    other.button("Undo").click()
    page.get_by_role("tab", name="Graph").click()
    rename(other, "pedidos", "origem")
    page.get_by_role("link", name="Clone of").click()
    other.button("Keep editing").click()

    one.field("Flow name").fill("Vendas")
    one.button("Save").click()
    saved(one)
    other.button("Publish").click()
    other.field("Name of the new desk").fill("Comercial")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("changed after the clone was made")
    other.button("Publish anyway").click()
    expect(page).to_have_url(re.compile(r"/flows/1$"))
    expect(page.get_by_text("Comercial")).to_be_visible()
    expect(other.card("origem")).to_be_visible()

    menu(other, "Versions")
    page.get_by_role("button", name="Version 1").click()
    expect(page.get_by_role("region", name="What restoring version 1")).to_contain_text("+nome: Pedidos")
    other.button("Restore this version").click()
    expect(other.card("destino")).to_be_visible()
    flow = stored(pedidos)
    assert (flow["nome"], flow["_state"]) == ("Pedidos", "published")


def test_the_editors_routes_save_nothing_and_give_only_a_flows_shape(pedidos):
    api = pedidos.server.client(pedidos.server.user("viewer"))
    flow = stored(pedidos)
    del flow["id"]

    def ask(route, **asked):
        return api.post(f"flows/1/{route}", json=asked).raise_for_status().json()

    pedidos.path("flow").unlink()
    pedidos("pull", "--discard-local")
    text = ask("to-yaml", body=flow)["text"]
    assert text == next(pedidos.root.glob("flows/*.yaml")).read_text(encoding="utf-8")
    assert ask("from-yaml", text=text)["body"] == api.get("resources?kind=flow").json()[0]["body"]
    for wrong, line in [
        ("", 1),
        ("a: 1\nb: [", 2),
        (text.replace("id: 1", "id: 2"), 1),
        (text.replace("internalId: pedidos", "internalId: 5"), 10),
        (text.replace("Pedidos", r'"\ud800"'), 1),
    ]:
        reading = ask("from-yaml", text=wrong)
        assert (reading["body"], reading["flaws"][0]["line"]) == (None, line), wrong
    assert [found["code"] for found in ask("lint", body=flow | {"write_mode": "append"})] == ["load-pair"]
    assert {found["code"] for found in ask("lint", body={"nodes": 5})} == {"schema"}
    assert "nodes: 5" in ask("to-yaml", body={"nodes": 5})["text"]
    assert stored(pedidos)["version"] == 1

    maker = pedidos.server.client(pedidos.server.user("editor"))
    maker.post("flows/1/clone", json={}).raise_for_status()
    assert api.post("flows/2/lint", json={"body": flow}).status_code == 403


def test_what_is_run_or_published_is_the_flow_on_the_screen(pedidos, visit):
    def someone_saves(old, new):
        pedidos.edit("flow", old, new)
        pedidos("push")

    user = visit(pedidos.server, "editor", "flows/1?node=pedidos")
    expect(user.field("SQL")).to_have_text("SELECT 1 AS id")
    someone_saves("SELECT 1", "SELECT 2")
    user.button("Run").click()
    expect(user.page.get_by_text("Someone else has saved this flow")).to_be_visible()
    expect(user.field("SQL")).to_have_text("SELECT 2 AS id")
    user.button("Run").click()
    expect(dialog := user.page.get_by_role("dialog")).to_be_visible()
    someone_saves("SELECT 2", "SELECT 3")
    user.confirm("Run")
    expect(dialog).to_contain_text("was saved again after you opened it")
    assert pedidos("flow", "logs", "flow:1")["lista"] == []
    user.confirm("Cancel")

    expect(user.field("SQL")).to_have_text("SELECT 3 AS id")
    user.button("Publish").click()
    user.field("Name of the new desk").fill("Comercial")
    someone_saves("SELECT 3", "SELECT 4")
    user.confirm("Publish")
    expect(dialog).to_contain_text("was saved again after you opened it")
    assert stored(pedidos)["_state"] == "draft"
