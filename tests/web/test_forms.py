"""The forms of nodes, and their previews."""

import re

from playwright.sync_api import expect

from comporta.lint.reach import set_by
from comporta.nodes.registry import node_kinds
from tests.support.project import node, sink


def stored(served, kind, id):
    return next(each for each in served.server.api.get("resources").json() if each["ref"] == [kind, id])["body"]


def options(served, flow, id):
    return next(each for each in stored(served, "flow", flow)["nodes"]["Processors"] if each["internalId"] == id)[
        "options"
    ]


def select(user, id):
    """By keyboard, since the node may be out of sight."""
    user.page.locator(f'.react-flow__node[data-id="{id}"]').press("Enter")
    expect(user.field("Node name")).to_have_value(id)


def save(user):
    with user.page.expect_response(
        lambda reply: "/changes" in reply.url and '"dryRun":false' in reply.request.post_data
    ) as saving:
        user.button("Save").click()
    saving.value.finished()


def pick(user, field, option):
    field.click()
    user.page.get_by_role("option", name=option, exact=True).click()


def complete(user, typed, option):
    user.page.keyboard.type(typed)
    offered = user.page.locator(".cm-completionLabel").get_by_text(option, exact=True)
    offered.click()


def test_the_names_that_a_configurator_sets():
    script = """
    variables = {"A": f(x=1), 'B': {"inner": 2}}  # "C": no
    variables["D"] = other["E"]
    variables.update(F=1)
    variables.update({"G": "(", "H":
    """
    assert sorted(set_by(script)) == ["A", "B", "D", "F", "G", "H"]


def test_every_kind_has_a_form_that_changes_only_what_is_edited(served, visit):
    nodes = []
    for kind in node_kinds().values():
        given = {key: field.examples[0] for key, field in kind.options.model_fields.items() if field.examples}
        given = {key: value for key, value in given.items() if key not in ("Code", "Content")}
        nodes.append(node(kind.name.lower(), kind.name, **given))
    nodes += [node("aliased", "PythonProcessor", Code="df = df"), node("plugin", "Unheard", Deep={"a": [1, None]})]
    served.table()
    served.flow(nodes)
    served("push")
    before = stored(served, "flow", 1)
    user = visit(served.server, "admin", "flows/1")
    for each in nodes:
        select(user, each["internalId"])
        for key in each["options"]:
            expect(user.page.get_by_role("group", name=re.compile(rf"^Option (.* \()?{key}\)?$")).first).to_be_visible()
    expect(user.button("Undo")).to_be_disabled()

    user.field("Deep").fill('{"a": [12345678901234567890, 0.10]}')
    select(user, "aliased")
    user.write("Code", "df = df.head()")
    select(user, "httprequest")
    pick(
        user,
        user.page.get_by_role("group", name="Option Authentication").get_by_label("Type", exact=True),
        "User and password (basic)",
    )
    user.field("Username").fill("007")
    user.button("Add to Headers").click()
    user.field("Headers: name 2").fill("X-Filial")
    user.field("Headers: value 2").fill("2")
    user.field("RequestsPerMinute").fill("{QUOTA}")
    user.field("CAFile").fill("")
    user.button("Remove Loop").click()
    user.button("More options").last.click()
    user.field("Retries").fill("3")
    save(user)
    edited = {each["internalId"]: each["options"] for each in before["nodes"]["Processors"]}
    edited["plugin"]["Deep"] = {"a": [{"$int": "12345678901234567890"}, {"$decimal": "0.10"}]}
    edited["aliased"]["Code"] = "df = df.head()"
    edited["httprequest"] |= {
        "Auth": {"Type": "basic", "Username": "007"},
        "RequestsPerMinute": "{QUOTA}",
        "Retries": 3,
    }
    edited["httprequest"]["Headers"]["X-Filial"] = "2"
    del edited["httprequest"]["CAFile"], edited["httprequest"]["Loop"]
    assert stored(served, "flow", 1) == before


def test_a_model_is_written_with_completion_and_swept_against_its_table(served, visit):
    served.table("ID", id=2, nome="pedidos")
    served.flow("SELECT n AS id, n AS valor FROM generate_series(1, 3) n", id=2, table=2)
    served.ready([node("model", "SQLProcessor", SQL="FROM pedidos")], "Incremental", "ID", key=["ID"])
    served("flow", "run", "--all")
    user = visit(served.server, "admin", "flows/1?node=model")
    expect(user.page.get_by_text("None is needed")).to_be_visible()
    user.write("SQL", "SELECT * FROM ")
    complete(user, "pedi", "pedidos")
    complete(user, " p WHERE p.val", "VALOR")
    expect(user.field("SQL")).to_have_text("SELECT * FROM pedidos p WHERE p.VALOR")
    user.write("SQL", "SELECT * FROM pedidos ")
    user.page.get_by_role("tab", name="Load").click()
    user.page.get_by_role("checkbox", name="Sync deletions").check()
    user.button("Configure query").click()
    expect(user.field("Credential")).to_have_value("None: the tenant's tables")
    user.write("Key query", "SELECT ID FROM pedidos ")
    user.button("Test query").click()
    expect(user.page.get_by_text("A sweep would remove 0 of its 3 rows.")).to_be_visible()


def test_a_flow_is_filled_in_with_completion_and_a_filter_and_loads_a_new_table(served, visit):
    served.erp("CREATE TABLE pedidos AS SELECT n AS id, n * 1.10 AS valor FROM generate_series(1, 9) n")
    served.table()
    served.flow("SELECT * FROM pedidos")
    nodes = [
        node("setup", "PythonConfigurator", Script='variables = {"Corte": 8}'),
        node("lake", "ExtractLakehouse", TableID=1),
        served.query("SELECT 1"),
        node("join", "Join", "lake", "source"),
        sink("join", 0),
    ]
    served.flow(nodes, id=2)
    served("push")
    served.run()
    user = visit(served.server, "admin", "flows/2?node=source")
    page = user.page

    with page.expect_response("**/inspect") as inspection:
        user.write("SQL", "SELECT * FROM ")
    inspection.value.finished()
    expect(page.get_by_text("Reading the columns…")).to_have_count(0)
    complete(user, "pedi", "pedidos")
    complete(user, " p WHERE p.val", "valor")
    complete(user, " < 100 * {Cor", "Corte")
    expect(user.field("SQL")).to_have_text("SELECT * FROM public.pedidos p WHERE p.valor < 100 * {Corte}")
    page.get_by_role("tab", name="Preview").click()
    user.button("Preview").click()
    expect(page.get_by_text("9 rows", exact=True)).to_be_visible()
    user.write("SQL", "SELECT id, {Nada} FROM pedidos")
    expect(page.locator(".cm-lintRange")).to_have_text("{Nada}")
    expect(page.get_by_text("Out of date")).to_be_visible()
    user.write("SQL", "SELECT id, id * 2 AS dobro FROM pedidos ")

    select(user, "lake")
    user.button("Add condition").click()
    first = page.get_by_role("group", name="Condition 1", exact=True)
    pick(user, first.get_by_label("Column", exact=True), "VALOR")
    pick(user, first.get_by_label("Operator", exact=True), "greater than")
    first.get_by_label("Value 1", exact=True).fill("2.20")
    user.button("Add group").click()
    page.get_by_role("group", name="Group 2").get_by_role("button", name="Add condition").click()
    low, high = (page.get_by_role("group", name=f"Condition 2.{place}") for place in (1, 2))
    for condition, operator in ((low, "at most"), (high, "at least")):
        pick(user, condition.get_by_label("Column", exact=True), "ID")
        pick(user, condition.get_by_label("Operator", exact=True), operator)
    low.get_by_label("Value 1", exact=True).fill("3")
    high.get_by_text("Variable", exact=True).click()
    pick(user, high.get_by_label("Value 1", exact=True), "Corte")

    select(user, "join")
    for option, column in (("ChavesPrimario", "ID"), ("ChavesSecundario", "ID"), ("ColunasATrazer", "DOBRO")):
        user.choose(option, column)
        user.field(option).blur()
        expect(page.get_by_role("listbox")).to_have_count(0)
    select(user, "sink")
    user.button("Create table").click()
    user.choose("Unique key", "ID")
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill("escolhidos")
    user.button("Create").click()
    expect(user.field("TableID")).to_have_value("escolhidos")
    save(user)

    either = [{"column": "ID", "op": "le", "value": 3}, {"column": "ID", "op": "ge", "value": {"var": "Corte"}}]
    above = {"column": "VALOR", "op": "gt", "value": {"$decimal": "2.20"}}
    assert options(served, 2, "lake")["Filter"] == {"and": [above, {"or": either}]}
    assert stored(served, "flow", 2)["table"] == {"id": 2, "nome": "escolhidos"}
    assert stored(served, "table", 2).items() >= {"key_columns": ["ID"], "originFlowId": 2}.items()
    served("pull")
    served.run(flow=2)
    assert served.rows("ID", "DOBRO", table=2) == [(3, 6), (8, 16), (9, 18)]
