"""`discover`, from a real database's catalogue to loaded tables."""

import pytest

SHOP = """
CREATE TABLE cidades (id int PRIMARY KEY, nome text, updated_at timestamp NOT NULL);
INSERT INTO cidades VALUES (1, 'Itu', '2026-01-01');
CREATE TABLE pedidos (id int PRIMARY KEY, valor numeric(9, 2), updated_at timestamp NOT NULL);
INSERT INTO pedidos SELECT n, n, timestamp '2026-01-01' + n * interval '1 minute' FROM generate_series(1, 10000) s(n);
CREATE TABLE titulos (numero int NOT NULL UNIQUE, dt_vencimento date NOT NULL, dt_alt date);
INSERT INTO titulos SELECT n, '2026-03-01', CASE WHEN n > 5 THEN date '2026-01-01' + n::int % 90 END
FROM generate_series(1, 10000) s(n);
CREATE SEQUENCE acessos;
CREATE TABLE log_acessos (id bigint PRIMARY KEY DEFAULT nextval('acessos'), quem text);
INSERT INTO log_acessos (quem) SELECT 'ana' FROM generate_series(1, 10000);
CREATE TABLE notas (numero int, data_emissao date NOT NULL);
INSERT INTO notas SELECT n, date '2026-01-01' + n::int % 90 FROM generate_series(1, 10000) s(n);
CREATE TABLE pessoas (id int PRIMARY KEY, data_nascimento date NOT NULL, usuario_alteracao text);
INSERT INTO pessoas SELECT n, '1980-01-01', 'ana' FROM generate_series(1, 10000) s(n);
CREATE VIEW resumo AS SELECT count(*) AS n FROM pedidos;
"""


@pytest.fixture(params=["project", "offline"])
def either(request):
    """On PostgreSQL, and on DuckDB."""
    project = request.getfixturevalue(request.param)
    project("push")
    return project


def at_source(project, sql):
    (project.erp or project.duck)(sql)


def discover(project, *options):
    """The entries, by the source table's name."""
    return {entry["source"].partition(".")[2]: entry for entry in project("discover", "erp", *options)["tables"]}


def load(project, entry, context="Total"):
    return project.run(context, "--strict", flow=entry["flowId"])


def assert_equal_to_source(project, entry):
    assert project("flow", "verify", f"flow:{entry['flowId']}", "--context", "Total")["status"] == "succeeded"


def test_each_kind_of_table_gets_a_pair_that_follows_its_source(either):
    at_source(either, SHOP)
    found = discover(either)
    assert {
        name: (each["loadType"], each["writeMode"], each["column"], each["key"]) for name, each in found.items()
    } == {
        "cidades": ("Total", "replace_all", None, ["ID"]),
        "pedidos": ("Incremental", "upsert", "UPDATED_AT", ["ID"]),
        "titulos": ("Incremental", "upsert", "DT_ALT", ["NUMERO"]),
        "log_acessos": ("Incremental", "upsert", "ID", ["ID"]),
        "notas": ("Temporal", "replace_window", "DATA_EMISSAO", []),
        "pessoas": ("Total", "replace_all", None, ["ID"]),
    }
    assert either.issues() == []
    either("push")
    for entry in found.values():
        load(either, entry)
    at_source(
        either,
        """UPDATE pedidos SET valor = 0, updated_at = '2026-01-07 22:10' WHERE id = 1;
        DELETE FROM pedidos WHERE id = 2;
        INSERT INTO titulos VALUES (0, '2026-04-01', NULL);
        UPDATE titulos SET dt_vencimento = '2027-01-01', dt_alt = '2026-03-30' WHERE numero = 7;
        INSERT INTO log_acessos (quem) VALUES ('bia');
        INSERT INTO notas VALUES (0, '2026-02-28')""",
    )
    for name in ("pedidos", "titulos", "log_acessos"):
        assert load(either, found[name], None)["rowsIn"] < 1100
        load(either, found[name], "KeySweep")
    load(either, found["notas"], "Temporal:Month:2-2026")
    for entry in found.values():
        assert_equal_to_source(either, entry)
    assert [either.arrow(each["tableId"]).num_rows for each in found.values()] == [1, 10001, 10001, 9999, 10000, 10001]
