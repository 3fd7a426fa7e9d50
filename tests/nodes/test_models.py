"""SQL nodes that name the tenant's tables."""

import pytest

from comporta.model.sql.table_names import mentions, renamed
from comporta.tenant.runs import host
from tests.support.desks import body_of, change, publish
from tests.support.project import counts, finish, node, warned

SINCE = """
    SELECT p.ID, p.VALOR, p.EM, c.NOME FROM pedidos p JOIN clientes c ON c.ID = p.CLIENTE WHERE p.EM > '{LastDataPoint}'
"""
KEYS = {"sql": "SELECT p.ID FROM pedidos p JOIN clientes c ON c.ID = p.CLIENTE"}


def sql(text, *inputs):
    return node("model", "SQLProcessor", *inputs, SQL=text)


@pytest.fixture
def shop(offline):
    """flow:2 loads pedidos and flow:3 clientes. The model, which is to be flow:1, must run after them."""
    offline.duck(
        "CREATE TABLE c AS FROM (VALUES (1, 'Ana'), (2, 'Bia')) t(id, nome);"
        "CREATE TABLE p AS SELECT i AS id, 1 + i % 2 AS cliente, i * 10 AS valor, "
        "TIMESTAMP '2026-01-01' + INTERVAL (i) DAY AS em FROM range(1, 5) t(i)"
    )
    offline.table("ID", id=2, nome="pedidos", history=True)
    offline.table("ID", id=3, nome="clientes")
    offline.flow("FROM p", id=2, table=2)
    offline.flow("FROM c", id=3, table=3)
    return offline


def model(shop, *arguments, key=("ID",), **body):
    shop.ready(*arguments, key=key, **body)
    shop.run(flow=2)
    shop.run(flow=3)


def after(shop, edit, context=None):
    """Changes the source and loads it. Gives the model's run, and whether that reconciled."""
    shop.duck(edit)
    for flow in (2, 3):
        shop.run(flow=flow)
    record = shop.run(context)
    assert record["status"] == "succeeded", record["warnings"]
    return "Reconciled first" in record["message"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("SELECT 1 FROM a JOIN b USING (x), c, unnest(l), a.l, LATERAL (FROM d) ORDER BY y, z", "a b c d"),
        ("WITH a AS (SELECT * FROM a), b(x) AS MATERIALIZED (FROM a, c) FROM b, a", "a c"),
        ("WITH RECURSIVE r AS (SELECT 1 UNION ALL FROM r, t) FROM r", "t"),
        ("SELECT (WITH a AS (SELECT 1) FROM a) FROM a", "a"),
        ("SELECT extract(year FROM x), a IS DISTINCT FROM b, 'FROM y' /* FROM z */ FROM t", "t"),
        ("CREATE TEMP TABLE g AS FROM g; CREATE TABLE IF NOT EXISTS h (a int); INSERT INTO h FROM k; FROM g, h", "g k"),
        ("PIVOT t ON a, b USING sum(c)", "t"),
        ("FROM (a JOIN (b CROSS JOIN c) ON true), (VALUES (1), (2)) v", "a b c"),
        ("FROM ((FROM a) UNION SELECT 1 FROM b) UNION ALL TABLE c", "a b c"),
        ("FROM p: a JOIN q: b ON true", "a b"),
        ("""FROM main.a, information_schema.tables, "table:3", v_{ANO}_x, 'f.csv'""", "a table:3 v_{ANO}_x"),
    ],
)
def test_the_names_that_a_text_leaves_to_the_tenant(text, names):
    assert [each.name for each in mentions(text)] == names.split()


@pytest.mark.parametrize("text", ["SELECT a.x FROM a WHERE true", "FROM a JOIN b ON true"])
def test_a_table_is_renamed_and_back(text):
    there = renamed(text, mentions(text)[0], "a 2")
    assert 'FROM "a 2" AS a ' in there
    assert renamed(there, mentions(there)[0], "a") == text


@pytest.mark.both_stores
def test_a_model_runs_after_the_tables_that_it_names(shop):
    shop.ready([sql("SELECT pedidos.ID, NOME FROM Pedidos JOIN clientes c ON c.ID = CLIENTE WHERE VALOR > 20")])
    assert "has not been loaded yet" in shop.run(code=9)["message"]
    shop("flow", "run", "--all")
    assert shop.rows("ID", "NOME") == [(3, "Bia"), (4, "Ana")]
    shop("rm", "table:3", code=13)
    assert "flow:1" in shop.errors


@pytest.mark.both_ways
def test_inputs_and_statements_go_with_tables_and_win_over_them(shop):
    text = """
        CREATE MACRO dobro(x) AS 2 * x;
        SELECT p.ID, dobro(VALOR) AS V, c.NOME, (SELECT count(*) FROM pedidos_history) AS N, p._flow_id AS F
        FROM pedidos p JOIN clientes c ON c.ID = p.CLIENTE WHERE EM >= '2026-01-04'
    """
    model(shop, [shop.query("SELECT 1 AS id, 'input' AS nome", "clientes"), sql(text, "clientes")])
    shop.run()
    assert shop.rows("ID", "V", "NOME", "N", "F") == [(4, 80, "input", 4, 2)]


def test_all_nodes_read_the_tables_at_one_moment(shop, monkeypatch):
    first = node("first", "SQLProcessor", SQL="SELECT max(ID) AS ID FROM pedidos")
    model(shop, [first, sql("SELECT first.ID, count(*) AS N FROM first, clientes GROUP BY 1", "first")])
    answered = host.answered

    def after_a_load(*arguments):
        monkeypatch.undo()
        shop.duck("INSERT INTO c VALUES (3, 'Caio')")
        finish(shop.start("flow", "run", "flow:3"))
        return answered(*arguments)

    monkeypatch.setattr(host, "answered", after_a_load)
    shop.run()
    assert (shop.rows("ID", "N"), shop.ids(3)) == ([(4, 2)], [1, 2, 3])


def test_a_model_is_closed_and_listed_by_what_it_ever_read(shop):
    model(shop, [sql("SELECT ID FROM pedidos_history")])
    shop.run()
    shop("user", "add", "bi", "--no-password")
    shop.flow([sql("SELECT 1 AS ID")])
    change(shop, "table:2", nome="vendas", access=[{"users": ["bi"], "rows": "ID = 1"}])
    shop("push")
    shop("sql", "FROM table_1", "--as-user", "bi", code=6)
    assert "may hold rows of table:2" in shop.errors
    erased = shop("table", "erase", "table:2", "--where", "ID=1", "--force")
    assert erased["unreached"]["tables"] == ["table_1 (table:1)"]


def test_a_clone_reads_its_own_table_until_it_is_published(shop):
    text = "SELECT table_1.ID + 1 AS ID FROM table_1 JOIN clientes USING (ID)"
    shop("new", "dw-desk", "--name", "Vendas")
    shop.ready([sql(text)])
    publish(shop, 1)
    shop("flow", "clone", "flow:1")
    assert 'FROM "table_1_clone_4" AS table_1 JOIN' in str(body_of(shop, "flow:4"))
    publish(shop, 4)
    assert body_of(shop, "flow:1")["nodes"]["Processors"][0]["options"]["SQL"] == text


def test_lint_tells_of_names_that_are_no_tables(shop):
    shop.table()
    shop.flow([sql("SELECT 1 AS ID\nFROM pedido, vendas_{ANO}")], development_variables=[{"key": "ANO", "value": 1}])
    found = {each["code"]: each["message"] for each in shop.issues()}
    assert "Did you mean pedidos?" in found["incomplete"]
    assert "vendas_{ANO} is made by a variable" in found["unknown-table"]


def test_a_variable_names_no_table(shop):
    model(shop, [sql("SELECT ID FROM {T}")], development_variables=[{"key": "T", "value": "pedidos"}])
    assert "not through a variable" in shop.run(code=9)["message"]


def test_a_new_name_for_a_table_that_a_model_reads_must_be_confirmed(shop):
    shop.ready([sql("SELECT ID FROM clientes")])
    shop.table("ID", id=3, nome="pessoas")
    shop("push", code=9)
    assert "flow:1 (flow_1): its SQL reads clientes" in shop.errors
    shop.flow([sql("SELECT ID FROM pessoas")])
    shop("push")


def test_an_incremental_model_reconciles_only_for_what_its_cursor_misses(shop):
    model(shop, [sql(SINCE)], "Incremental", "EM", key_sweep=KEYS)
    shop.run()
    assert not after(shop, "INSERT INTO c VALUES (3, 'Caio'); INSERT INTO p VALUES (5, 3, 50, '2026-02-01')")
    assert not after(shop, "UPDATE p SET valor = 11, em = '2026-02-02' WHERE id = 1")
    assert after(shop, "INSERT INTO p VALUES (6, 1, 60, '2025-01-01')")
    assert after(shop, "UPDATE c SET nome = 'Anna' WHERE id = 1")
    shop.duck("INSERT INTO p VALUES (7, 1, 70, '2026-02-03')")
    assert not after(shop, "UPDATE p SET valor = 0, em = '2026-02-03' WHERE id = 3")
    shop("flow", "undo", "flow:2")
    assert "Reconciled first" in shop.run()["message"]
    expected = [(1, 11, "Bia"), (2, 20, "Anna"), (3, 30, "Bia"), (4, 40, "Anna"), (5, 50, "Caio"), (6, 60, "Anna")]
    assert shop.rows("ID", "VALOR", "NOME") == expected


def test_a_sum_by_whole_groups_follows_a_row_that_left(shop):
    text = (
        "SELECT CLIENTE AS ID, sum(VALOR)::bigint AS TOTAL, max(EM) AS EM FROM pedidos "
        "WHERE CLIENTE IN (SELECT CLIENTE FROM pedidos WHERE EM > '{LastDataPoint}') GROUP BY CLIENTE"
    )
    model(shop, [sql(text)], "Incremental", "EM")
    shop.run()
    assert not after(shop, "INSERT INTO p VALUES (5, 1, 5, '2026-02-01')")
    assert after(shop, "DELETE FROM p WHERE id = 1")
    assert shop.rows("ID", "TOTAL") == [(1, 65), (2, 30)]
    shop.duck("DELETE FROM p WHERE cliente = 2")
    shop.run(flow=2)
    assert "ID = 2" in warned(shop.run(code=9))["extra-rows"]


def test_a_row_that_leaves_a_models_filter_does_not_stay(shop):
    text = "SELECT ID, VALOR, EM FROM pedidos WHERE VALOR > 0 AND EM > '{LastDataPoint}'"
    model(shop, [sql(text)], "Incremental", "EM")
    assert "VALOR > 0" in warned(shop.run(code=9))["filter-unswept"]
    shop.flow([sql(text)], "Incremental", "EM", key_sweep={"sql": "SELECT ID FROM pedidos"})
    assert "filter-unswept" in warned(shop.run(None, "--push", code=9))
    shop.flow([sql(text)], "Incremental", "EM", key_sweep={"sql": "SELECT ID FROM pedidos WHERE VALOR > 0"})
    shop.run(None, "--push")
    after(shop, "UPDATE p SET valor = 0, em = '2026-02-01' WHERE id = 3")
    shop.run("KeySweep")
    assert shop.ids() == [1, 2, 4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT ID, EM, sum(VALOR) OVER (PARTITION BY CLIENTE)::int AS V FROM pedidos", [40, 110, 40, 110, 110]),
        (
            "SELECT ID, EM, V FROM pedidos JOIN (SELECT ID AS C, count(*) OVER () AS V FROM clientes) c ON C = CLIENTE",
            [3] * 5,
        ),
    ],
)
def test_a_new_row_that_counts_for_older_ones_is_followed(shop, text, expected):
    model(shop, [sql(f"SELECT * FROM ({text}) x WHERE EM > '{{LastDataPoint}}'")], "Incremental", "EM")
    shop.run()
    after(shop, "INSERT INTO c VALUES (3, 'Caio'); INSERT INTO p VALUES (5, 1, 50, '2026-02-01')")
    assert [value for _id, value in shop.rows("ID", "V")] == expected


def test_a_temporal_model_follows_a_change_outside_its_window(shop):
    text = (
        "SELECT EM::date AS DIA, sum(VALOR)::bigint AS TOTAL FROM pedidos "
        "WHERE EM BETWEEN '{StartDate}' AND '{EndDate}' GROUP BY 1"
    )
    model(shop, [sql(text)], "Temporal", "DIA", key=())
    shop.run("Total")
    window = "Temporal:Range:2026-01-04..2026-01-05"
    assert not after(shop, "UPDATE p SET valor = 44 WHERE id = 4", window)
    assert after(shop, "UPDATE p SET valor = 11 WHERE id = 1; DELETE FROM p WHERE id = 2", window)
    assert [total for _day, total in shop.rows("DIA", "TOTAL")] == [11, 30, 44]


@pytest.mark.both_ways
def test_a_model_sweeps_against_its_tables(shop):
    model(shop, [sql(SINCE)], "Incremental", "EM", key_sweep=KEYS)
    shop.run()
    assert not after(shop, "DELETE FROM p WHERE id = 2")
    assert "remove 1 of its 4" in shop.text("flow", "test-sweep", "flow:1")
    assert counts(shop.run("KeySweep")) == (0, 0, 1)
    assert shop.ids() == [1, 3, 4]
    shop.flow([sql(SINCE)], "Incremental", "EM", key_sweep={"sql": KEYS["sql"] + " WHERE VALOR > 10"})
    shop("push")
    assert "sweep-filtered" in warned(shop.run("KeySweep"))
    assert shop.ids() == [1, 3, 4]


def test_a_key_query_without_a_credential_must_fit_its_flow(shop):
    def codes(nodes, keys):
        shop.flow(nodes, "Incremental", "EM", key_sweep={"sql": keys})
        return {each["code"] for each in shop.issues(code=8 * (keys != "SELECT ID FROM pedidos"))}

    shop.table("ID")
    since = "SELECT * FROM input WHERE EM > '{LastDataPoint}'"
    assert codes([node("lake", "ExtractDatalake", TableID=2, SQL=since)], "SELECT ID FROM pedidos") == set()
    assert "sweep-source" in codes([sql(SINCE)], "SELECT ID FROM table_1")
    assert "sweep-source" in codes(since, "SELECT ID FROM clientes")
