"""`discover`, from a real database's catalogue to loaded tables."""

import shlex
from functools import partial

import pytest

from comporta.api.jobs import Counting
from comporta.api.runs import Watch
from comporta.library.connect import open_checkout
from comporta.model.errors import InvalidError, NotFoundError, RefusedError
from comporta.model.flow import Flow
from comporta.model.schedules import Schedule
from comporta.workspace.discovery.drafts import flow_draft
from tests.support.project import Project, warned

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
CREATE TABLE itens (pedido int, n int, updated_at timestamptz NOT NULL, PRIMARY KEY (pedido, n));
INSERT INTO itens SELECT p, n, '2026-01-01' FROM generate_series(1, 5000) s(p), generate_series(1, 2) z(n);
CREATE VIEW resumo AS SELECT count(*) AS n FROM pedidos;
"""


@pytest.fixture(params=["project", "offline"])
def any_source(request):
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


def run_schedules(project):
    for schedule in project("list", "schedule")["results"]:
        project("schedule", "run", f"schedule:{schedule['id']}")


def assert_equal_to_source(project, entry):
    assert warned(project("flow", "verify", f"flow:{entry['flowId']}", "--context", "Total")).keys() <= {"null-cursor"}


def test_the_schedules_keep_each_kind_of_table_equal_to_its_source(any_source):
    at_source(any_source, SHOP)
    found = discover(any_source, "--views")
    expected = {
        "cidades": ("Total", None, ["ID"]),
        "pedidos": ("Incremental", "UPDATED_AT", ["ID"]),
        "titulos": ("Incremental", "DT_ALT", ["NUMERO"]),
        "log_acessos": ("Total", None, ["ID"]),
        "notas": ("Total", None, []),
        "itens": ("Incremental", "UPDATED_AT", ["PEDIDO", "N"]),
        "resumo": ("Total", None, []),
    }
    if any_source.erp:
        # PostgreSQL has row versions.
        large = ("pedidos", "titulos", "log_acessos", "itens")
        expected |= {name: ("Incremental", None, expected[name][2]) for name in large}
    assert {name: (each["loadType"], each["column"], each["key"]) for name, each in found.items()} == expected
    assert any_source.issues() == []
    any_source("push")
    run_schedules(any_source)
    at_source(
        any_source,
        """UPDATE pedidos SET valor = 0, updated_at = '2026-01-09' WHERE id = 1;
        INSERT INTO pedidos VALUES (0, 1, '1899-12-30');
        INSERT INTO titulos VALUES (0, '2026-04-01', NULL);
        UPDATE titulos SET dt_vencimento = '2027-01-01', dt_alt = '2026-03-31' WHERE numero = 7""",
    )
    for name, counts in {"pedidos": (1, 1), "titulos": (1, 1)}.items():
        record = any_source.run(None, flow=found[name]["flowId"])
        assert (record["inserted"], record["updated"]) == counts
        assert record["rowsIn"] < 1100
    at_source(
        any_source,
        """UPDATE cidades SET nome = 'Salto';
        UPDATE pedidos SET valor = 0 WHERE id = 3;
        DELETE FROM pedidos WHERE id = 2;
        ALTER TABLE titulos ADD uf text DEFAULT 'SP';
        UPDATE log_acessos SET quem = 'bia' WHERE id = 1;
        UPDATE notas SET data_emissao = '2202-01-01' WHERE numero = 1;
        DELETE FROM itens WHERE pedido = 5 AND n = 1""",
    )
    run_schedules(any_source)
    for entry in found.values():
        assert_equal_to_source(any_source, entry)
    assert set(any_source.rows("UF", table=found["titulos"]["tableId"])) == {("SP",)}


def large(name, columns, values):
    return f"CREATE TABLE {name} ({columns}); INSERT INTO {name} SELECT {values} FROM generate_series(1, 10000) s(n);"


def files(project):
    return {
        path: path.read_bytes()
        for kind in ("flows", "tables", "schedules")
        for path in (project.root / kind).rglob("*.yaml")
    }


def outcomes(project, *options):
    return {name: entry["outcome"] for name, entry in discover(project, *options).items()}


def rewrite(project, path, old, new):
    text = (project.root / path).read_text(encoding="utf-8")
    assert old in text
    (project.root / path).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def duck(offline):
    offline("push")
    return offline


def scheduled(project):
    """Once pushed: each schedule's agent and steps, by its name."""
    project("push")
    with open_checkout(project.root) as checkout:
        resources = checkout.pushed()
    return {
        each.nome: (
            each.token_id,
            [f"{resources.get(Flow, x.flow_id).nome} {x.context or ''}".strip() for x in resources.flows_of(each)],
        )
        for each in resources.all(Schedule).values()
    }


def test_discovering_again_adds_to_the_schedules_and_keeps_their_edits(duck):
    duck.duck("CREATE TABLE a (id int PRIMARY KEY, dt_alt date); CREATE TABLE b (id int); CREATE TABLE c (id int);")
    duck.duck(large("d", "id int PRIMARY KEY, dt_alt date", "n, NULL") + large("e", "id int", "n"))
    hourly, nightly = duck("discover", "erp", "--exclude", "c,e")["schedules"]
    assert scheduled(duck) == {
        "erp hourly": (None, ["a", "b", "d"]),
        "erp nightly": (None, ["d Reconcile", "d KeySweep"]),
    }
    rewrite(duck, hourly["path"], 'erp-hourly"\n', 'erp-hourly"\n    except: [2]\n')
    rewrite(duck, hourly["path"], 'nome: "erp hourly"', "# Mine.\nnome: dia")
    rewrite(duck, nightly["path"], "03:00", "01:30")
    duck.duck("INSERT INTO a SELECT n, NULL FROM range(10000) t(n); INSERT INTO b SELECT * FROM range(10000)")
    duck.duck("ALTER TABLE d DROP dt_alt")
    assert [each["outcome"] for each in duck("discover", "erp")["schedules"]] == ["unchanged", "refreshed"]
    assert scheduled(duck) == {
        "dia": (None, ["a", "c"]),
        "erp nightly": (None, ["a Reconcile", "a KeySweep", "d", "e"]),
    }
    before = files(duck)
    assert b"# Mine." in before[duck.root / hourly["path"]]
    assert b"01:30" in before[duck.root / nightly["path"]]
    assert (duck("discover", "erp")["next"], files(duck)) == ([], before)
    duck("schedule", "pause", "schedule:dia")
    (duck.root / hourly["path"]).write_bytes(before[duck.root / hourly["path"]])
    (duck.root / nightly["path"]).unlink()
    duck.duck(large("f", "id int", "n") + "ALTER TABLE a DROP dt_alt")
    duck("discover", "erp", code=RefusedError.exit_code)
    assert "comporta pull" in duck.errors
    assert len(files(duck)) == len(before) - 1


def test_a_new_flow_joins_by_its_tags_and_changes_no_schedule(duck):
    duck.duck("CREATE TABLE a (id int); CREATE TABLE b (id int)")
    discover(duck, "--include", "a")
    assert [each["outcome"] for each in duck("discover", "erp")["schedules"]] == ["unchanged"]
    assert scheduled(duck) == {"erp hourly": (None, ["a", "b"])}


def test_schedules_that_list_their_flows_by_id_go_on(duck, monkeypatch):
    duck.duck("CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int); CREATE TABLE d (id int)")
    with monkeypatch.context() as earlier:
        earlier.setattr("comporta.workspace.discovery.files.flow_draft", partial(flow_draft, by_tag=False))
        [hourly] = duck("discover", "erp", "--exclude", "d")["schedules"]
    rewrite(duck, hourly["path"], "  - flow_etl_id: 2\n", "")
    duck.duck("DROP TABLE c;" + large("c", "id int", "n"))
    assert [each["outcome"] for each in discover(duck).values()] == ["unchanged", "unchanged", "refreshed", "written"]
    assert scheduled(duck) == {"erp hourly": (None, ["a", "d"]), "erp nightly": (None, ["c"])}


def test_each_credential_has_its_own_schedules_on_its_agent(duck):
    duck.duck("CREATE TABLE a (id int); CREATE TABLE b (id int)")
    discover(duck)
    for id in (2, 3):
        duck.save("agent", id)
    for agent, options, expected in ((2, [], 2), (3, ["--include", "a"], None), (3, [], 3)):
        duck.save("credential", 2, key="filial", type="duckdb", config={"database": "erp.duckdb"}, agentId=agent)
        duck("push")
        flow = duck("discover", "filial", *options)["tables"][0]["flowId"]
        assert scheduled(duck) == {
            "erp hourly": (None, ["a", "b"]),
            "filial hourly": (expected, ["filial_a", "filial_b"]),
        }
        assert duck.run(flow=flow)["agentId"] == agent


def test_a_flow_keeps_the_load_that_a_schedule_of_the_user_needs(duck):
    duck.duck(large("a", "id int PRIMARY KEY, dt_alt date", "n, NULL"))
    discover(duck)
    duck.save("schedule", 9, flows=[{"flow_etl_id": 1, "context": "KeySweep"}])
    duck.duck("ALTER TABLE a DROP dt_alt")
    assert "schedule:9" in discover(duck)["a"]["note"]
    duck("push")


def test_a_login_that_may_read_only_some_columns_gets_those(project):
    reader = f"{project.erp.name}_reader"
    project.erp(f"""CREATE TABLE a AS SELECT 1 AS id, 'x' AS senha; CREATE TABLE b AS TABLE a;
        CREATE USER {reader} PASSWORD 'x'; GRANT SELECT (id) ON a TO {reader}; GRANT SELECT ON b TO {reader}""")
    config = project.erp.config | {"username": reader}
    project.save("credential", 1, key="erp", type="postgresql", config=config, password="x")
    project("push")
    discover(project)
    project.erp("ALTER TABLE b ADD uf text DEFAULT 'SP'")
    project("flow", "run", "--all", "--push")
    assert (project.rows("ID"), project.rows("SENHA", "UF", table=2)) == ([(1,)], [("x", "SP")])


ODD = ['a"b', "it's", "a.b", "two words", "line\nbreak", "tab\t", "Ação", "straße", "{", "{1}", "x #y", "a: b", "50%"]
ODD += ["back\\slash", "null", "1st", "--", "名前", "a\u2028b", "[x]", " edge ", "$1?", "a;b=(c),"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def test_odd_names_load_and_can_still_be_refreshed_after_a_pull(any_source):
    columns = ", ".join(f"{quoted(name)} int NOT NULL" for name in ODD)
    key = ", ".join(map(quoted, ODD))
    wide = '"Esquema. #1"."x ""y"" z#\n{"'
    at_source(any_source, 'CREATE SCHEMA "Esquema. #1";')
    at_source(
        any_source,
        large(wide, f'{columns}, "Data Alteração" date, PRIMARY KEY ({key})', "n, " * len(ODD) + "'2026-01-01'"),
    )
    at_source(any_source, ";".join(f"CREATE TABLE {quoted(name)} AS SELECT 1 AS {quoted(name)}" for name in ODD))
    at_source(any_source, 'CREATE TABLE chaves ("{StartDate}" int); CREATE TABLE "{x}" (id int)')
    entries = any_source("discover", "erp")["tables"]
    skipped = {each["source"].partition(".")[2]: each["reason"] for each in entries if each["outcome"] == "skipped"}
    assert list(skipped) == ["{x}"]
    assert "{x}" in skipped["{x}"]
    assert len({entry["nome"] for entry in entries if entry["nome"]}) == len(ODD) + 2
    assert any_source.issues() == []
    any_source("push")
    any_source("flow", "run", "--tag", "erp", "--strict")
    entry = entries[0]
    assert any_source.rows(*(name.upper() for name in ODD), table=entry["tableId"])[-1] == (10000,) * len(ODD)
    at_source(any_source, f'UPDATE {wide} SET "a.b" = 0 WHERE "a.b" = 1')
    assert load(any_source, entry, None)["inserted"] == 1
    assert load(any_source, entry, "KeySweep")["deleted"] == 1
    assert_equal_to_source(any_source, entry)
    for anew in (False, True):
        for path in files(any_source) if anew else ():
            path.unlink()
        any_source("pull")
        assert set(outcomes(any_source).values()) == {"unchanged", "skipped"}


def test_every_keyword_works_as_a_column(any_source):
    listed = (
        "SELECT word FROM pg_get_keywords()" if any_source.erp else "SELECT keyword_name AS word FROM duckdb_keywords()"
    )
    words = [row["WORD"] for row in any_source("credential", "query", "erp", "--sql", listed, "--limit", 5000)["rows"]]
    at_source(any_source, f'CREATE TABLE "user" AS SELECT {", ".join(f"7 AS {quoted(word)}" for word in words)}')
    # A name of Comporta's own makes the query list the columns.
    at_source(any_source, 'ALTER TABLE "user" ADD _run_id int')
    entry = discover(any_source)["user"]
    assert any_source.issues() == []
    any_source("push")
    load(any_source, entry)
    assert any_source.rows(*map(str.upper, words)) == [(7,) * len(words)]


def test_columns_that_collide_get_names_of_their_own(project, monkeypatch):
    # So that an indexed change time wins over the row version.
    monkeypatch.setattr("comporta.workspace.discovery.proposals.HUGE", 0)
    long = "x" * 63
    columns = f'"ID" int, id int PRIMARY KEY, id_2 int, _run_id int, "{long}" int, "{long.upper()}" int'
    project.erp(large("t", f'{columns}, "DT_ALT" int, dt_alt date', "-n, n, 2, 3, 4, 5, 6, '2026-01-01'"))
    project.erp("CREATE INDEX ON t (dt_alt)")
    project("push")
    entry = discover(project)["t"]
    assert (entry["key"], entry["column"]) == (["ID_3"], "DT_ALT_2")
    assert project.issues() == []
    project("push")
    load(project, entry)
    load(project, entry, "KeySweep")
    assert project.rows("ID_3", "ID", "ID_2", "_RUN_ID_2", "X" * 63, "X" * 61 + "_2")[0] == (1, -1, 2, 3, 4, 5)


def test_names_and_ids_clash_with_nothing_that_is_or_was(duck):
    duck.duck("CREATE SCHEMA rh; CREATE TABLE rh.itens (a int); CREATE TABLE itens (a int); CREATE TABLE notas (a int)")
    duck.table(id=3, nome="Notas")
    duck.table(id=40)
    duck("push")
    duck("rm", "table:40")
    assert [(each["nome"], each["flowId"]) for each in duck("discover", "erp")["tables"]] == [
        ("main_itens", 41),
        ("erp_notas", 42),
        ("rh_itens", 43),
    ]
    duck.flow("SELECT 1", id=5, table=50)
    duck.duck("CREATE TABLE nova (a int)")
    assert discover(duck)["nova"]["tableId"] == 51
    duck("push")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "main.notas main.pedidos rh.ponto"),
        (["--views"], "main.notas main.pedidos main.resumo rh.ponto"),
        (["--schema", "RH"], "rh.ponto"),
        (["--schema", "r*,rh"], "rh.ponto"),
        (["--include", "P*, notas", "--exclude", "rh.*"], "main.notas main.pedidos"),
        (["--include", "notas", "--include", "ponto"], "main.notas rh.ponto"),
        (["--include", "pedido"], "Did you mean pedidos?"),
        (["--exclude", "nota"], "Did you mean notas?"),
        (["--schema", "mian"], "Did you mean main?"),
        (["--schema", "rh", "--include", "notas"], "matches nothing"),
        (["--include", ""], "matches nothing"),
        (["--include", "resumo"], "Add --views."),
        (["--exclude", "*"], "leaves no table"),
    ],
)
def test_globs_choose_the_tables_and_a_dry_run_writes_nothing(duck, options, expected):
    duck.duck(
        "CREATE SCHEMA rh; CREATE TABLE rh.ponto (a int); CREATE TABLE pedidos (a int); CREATE TABLE notas (a int);"
        "CREATE VIEW resumo AS SELECT 1 AS a"
    )
    if expected.startswith(("main.", "rh.")):
        found = duck("discover", "erp", "--dry-run", *options)
        assert ([entry["source"] for entry in found["tables"]], found["next"]) == (expected.split(), [])
    else:
        duck("discover", "erp", *options, code=NotFoundError.exit_code)
        assert expected in duck.errors
    assert files(duck) == {}


@pytest.mark.both_ways
def test_a_count_stops_at_its_limit_and_a_failed_one_spares_the_others(project):
    project.erp(
        "CREATE TABLE a (emissao date NOT NULL); CREATE TABLE z (emissao date NOT NULL);"
        "CREATE MATERIALIZED VIEW m AS SELECT 1 AS n WITH NO DATA"
    )
    project("push")
    counting = Counting(tables=["a", "m", "generate_series(1, 99)", "z"], limit=10)
    with open_checkout(project.root) as checkout:
        counts = checkout.tenant.inspect_credential(1, False, Watch(), counting).counts
    assert counts == {"a": 0, "generate_series(1, 99)": 10, "z": 0}


def test_a_second_run_adds_and_refreshes_and_leaves_edits_alone(duck):
    names = ["coment", "editada", "movida", "nova_col", "propria", "sem_marca", "tabela", "velha"]
    duck.duck(";".join(f"CREATE TABLE {name} (id int, _run_id int, PRIMARY KEY (id))" for name in names))
    duck.table(id=1)
    duck.flow("SELECT id FROM Propria WHERE id > 0")
    first = discover(duck)
    rewrite(duck, first["coment"]["flowPath"], "write_mode:", "# Checked.\nwrite_mode:")
    rewrite(duck, first["editada"]["flowPath"], "FROM main.editada", "FROM outra")
    rewrite(duck, first["sem_marca"]["flowPath"], "discovered:", "other:")
    rewrite(duck, first["tabela"]["tablePath"], "key_type:", "retention: 30d\nkey_type:")
    (duck.root / first["movida"]["flowPath"]).rename(duck.root / "flows/outro.yaml")
    duck.duck(";".join(f"ALTER TABLE {name} ADD extra int" for name in names[:-1]) + "; CREATE TABLE nova (id int)")
    before = files(duck)
    assert outcomes(duck) == {
        **dict.fromkeys(["coment", "editada", "propria", "sem_marca"], "kept"),
        **dict.fromkeys(["movida", "nova_col", "tabela"], "refreshed"),
        "nova": "written",
        "velha": "unchanged",
    }
    changed = {path.name.partition("--")[0] for path, data in files(duck).items() if before.get(path) != data}
    assert changed == {"outro.yaml", "nova-col", "tabela", "nova"}
    assert "retention" in (duck.root / first["tabela"]["tablePath"]).read_text()
    assert "refreshed" not in outcomes(duck).values()
    duck("push")


def test_a_clone_with_other_line_ends_and_language_knows_its_files(duck, tmp_path, monkeypatch):
    duck.duck("CREATE TABLE a (id int); CREATE TABLE b (id int)")
    discover(duck)
    clone = Project(tmp_path / "clone")
    for path, data in files(duck).items():
        (clone.root / path.parent.name).mkdir(exist_ok=True)
        (clone.root / path.relative_to(duck.root)).write_bytes(data.replace(b"\n", b"\r\n"))
    clone.duck("CREATE TABLE a (id int); CREATE TABLE b (id int PRIMARY KEY)")
    clone("push")
    monkeypatch.setattr("comporta.model.i18n._chosen", "pt_BR")
    assert outcomes(clone) == {"a": "unchanged", "b": "refreshed"}


def test_a_refreshed_pair_and_key_still_push(project):
    project.erp("CREATE TABLE a (id int, updated_at timestamp); CREATE TABLE b (n int); INSERT INTO b VALUES (1)")
    project.erp("INSERT INTO a VALUES (0, '2026-01-01')")
    project("push")
    discover(project)
    project("push")
    project("flow", "run", "--tag", "erp")
    project("pull")
    project.erp(
        "ALTER TABLE a ADD PRIMARY KEY (id); INSERT INTO a SELECT n, '2026-02-01' FROM generate_series(1, 10000) n;"
        "ALTER TABLE b ADD id serial PRIMARY KEY; ANALYZE"
    )
    found = discover(project)
    assert (found["a"]["outcome"], found["a"]["loadType"], found["b"]["outcome"]) == (
        "refreshed",
        "Incremental",
        "kept",
    )
    assert "no column ID" in found["b"]["note"]
    project("push")
    assert project.run(flow=found["a"]["flowId"])["inserted"] == 10000
    project.erp("ALTER TABLE a DROP CONSTRAINT a_pkey")
    project("table", "truncate", "table:b")
    assert outcomes(project) == {"a": "refreshed", "b": "refreshed"}
    project("push")
    project("flow", "run", "--tag", "erp")
    assert project.ids(found["b"]["tableId"]) == [1]


def test_a_table_that_is_gone_is_told_until_its_flow_reads_another(duck):
    duck.duck("CREATE TABLE notas (id int); CREATE TABLE b (id int)")
    first = discover(duck)["notas"]
    duck.duck("ALTER TABLE notas RENAME TO notas_2")
    assert duck("discover", "erp", "--dry-run")["vanished"] == [{"source": "main.notas", "flowId": first["flowId"]}]
    rewrite(duck, first["flowPath"], "FROM main.notas", "FROM main.notas_2")
    assert duck("discover", "erp", "--dry-run")["vanished"] == []


def test_deleted_and_broken_files_give_no_second_flow_or_table(duck):
    duck.duck("CREATE TABLE a (id int); CREATE TABLE b (id int)")
    first = discover(duck)
    (duck.root / first["a"]["flowPath"]).unlink()
    (duck.root / first["b"]["tablePath"]).unlink()
    again = discover(duck)
    assert [each["tablePath"] for each in again.values()] == [each["tablePath"] for each in first.values()]
    assert len(files(duck)) == 5
    assert scheduled(duck) == {"erp hourly": (None, ["b", "a"])}
    (duck.root / again["a"]["flowPath"]).unlink()
    assert "pull" in discover(duck)["a"]["note"]
    rewrite(duck, again["b"]["flowPath"], "tags: [", "tags: [[")
    duck("discover", "erp", code=InvalidError.exit_code)
    assert again["b"]["flowPath"] in duck.errors
    assert len(files(duck)) == 4


def test_the_text_names_the_pair_the_files_and_the_next_commands(duck):
    duck.duck(large("pedidos", "id int PRIMARY KEY, dt_alt date", "n, NULL"))
    lines = duck.text("discover", "erp").splitlines()
    assert lines[1].split()[:6] == [
        *("main.pedidos", "Incremental", "upsert", "written", "flows/pedidos--1.yaml", "tables/pedidos--1.yaml")
    ]
    assert "schedule:2  written  schedules/erp-nightly--2.yaml" in lines
    assert lines[-1].split()[:2] == ["comporta", "serve"]
    for line in lines[lines.index("Next:") + 1 : -1]:
        duck(*shlex.split(line, comments=True)[1:])
    assert duck.arrow().num_rows == 10000
