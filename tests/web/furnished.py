"""A tenant with something on every screen, under names as long as real ones."""

from tests.support.desks import publish
from tests.support.project import node

SOURCE = """
CREATE TABLE clientes AS
SELECT id, 'Comércio de Materiais de Construção ' || id || ' Ltda.' AS razao_social, lpad(id::text, 11, '7') AS cpf,
       ['SP', 'RJ', 'MG'][id % 3 + 1] AS uf FROM range(1, 41) t(id);
CREATE TABLE notas AS
SELECT id, id % 40 + 1 AS cliente_id, DATE '2026-01-01' + (id % 90)::int AS data_de_emissao,
       (id * 137.25)::decimal(12, 2) AS valor_total FROM range(1, 1301) t(id);
CREATE TABLE itens_dos_pedidos_de_compra (id int PRIMARY KEY, alterado_em timestamp);
CREATE TABLE estoque AS FROM (VALUES (1, 10), (2, 20), (2, 21)) t(id, quantidade);
"""
SALES = "Notas fiscais de saída, com os clientes de todas as filiais"
FAILED, DOUBTED, BRAKED, DIFFERING, UNDONE = 3, 4, 6, 7, 8
"""Runs, by their ids."""


def _resources(project, copies):
    rules = [{"groups": ["Vendas Sudeste"], "rows": "UF IN ('SP', 'RJ')", "conceal": {"CPF": "partial"}}]
    project.save("dw-desk", 1, nome="Controladoria e planejamento")
    project.table(
        "ID",
        nome="cadastro_de_clientes_e_fornecedores",
        description="Quem compra e quem vende, de todas as empresas do grupo.",
        history=True,
        access=rules,
        deliver=[{"path": str(copies / name)} for name in ("clientes.parquet", "de_outra_pessoa.csv")],
    )
    project.table(
        "ID",
        id=2,
        nome="notas_fiscais_de_saida",
        checks=[{"not_null": ["CLIENTE_ID"]}, {"sql": "VALOR_TOTAL >= 0", "severity": "warning"}],
    )
    project.table(id=3, nome="metas_por_vendedor")
    project.table("ID", id=4, nome="posicao_do_estoque")
    project.flow("FROM clientes", nome="Clientes e fornecedores", tags=["erp", "cadastros-da-madrugada"])
    joined = "SELECT notas.*, razao_social FROM notas JOIN clientes ON cliente_id = clientes.id"
    sales = [project.query(f"FROM {name}", name) for name in ("notas", "clientes")]
    sales.append(node("com_o_cliente", "SQLProcessor", "notas", "clientes", SQL=joined))
    project.flow(sales, id=2, table=2, nome=SALES, tags=["erp"])
    project.flow("FROM metas_comerciais_por_vendedor_e_regiao", id=3, table=3, nome="Metas")
    sweep = {"sql": "SELECT id FROM estoque", "credentialId": 1}
    stock = "FROM estoque WHERE id > {LastDataPoint}"
    project.flow(stock, "Incremental", "ID", id=4, table=4, nome="Estoque", key_sweep=sweep)
    server = {"hostname": "127.0.0.1", "port": 1, "database": "protheus_producao_matriz", "username": "leitura"}
    project.save(
        "credential", 2, nome="Protheus da matriz (produção)", key="protheus", type="postgresql", config=server
    )
    project.save(
        "variables",
        items=[
            {"key": "PASTA_DOS_ARQUIVOS_DA_CONTABILIDADE", "value": "/dados/contabilidade/fechamento_mensal/2026"},
            {"key": "TOKEN_DO_CRM", "is_secret": True, "value": "a token", "description": "Vence em março."},
        ],
    )
    project.save(
        "schedule",
        1,
        nome="Carga da madrugada, antes do fechamento",
        triggers=[
            {"type": "Day", "start_when": "03:00"},
            {
                "type": "Hour",
                "period": 2,
                "start_when": "2026-01-01T00:00:00Z",
                "start_time": "06:00",
                "end_time": "22:00",
            },
        ],
        flows=[{"flow_etl_id": 3}, {"tag": "cadastros-da-madrugada"}],
    )


def _runs(project):
    project.run()
    project.run(flow=2)
    assert project.run(flow=3, code=9)["jobId"] == FAILED
    assert project.run(flow=4, code=9)["jobId"] == DOUBTED
    project.duck("UPDATE clientes SET uf = 'BA' WHERE id < 4; DELETE FROM notas WHERE id > 100")
    project.run()
    assert project.run(flow=2, code=9)["jobId"] == BRAKED
    assert project("flow", "verify", "flow:2", code=1)["jobId"] == DIFFERING
    assert project.run(None, "--force", flow=2)["jobId"] == UNDONE
    project("flow", "undo", "flow:2")
    project("schedule", "run", "schedule:1", code=9)


def furnish(project, copies):
    """What needs no server."""
    copies.mkdir()
    (copies / "de_outra_pessoa.csv").write_text("not a copy, so its delivery fails")
    project.duck(SOURCE)
    _resources(project, copies)
    project.edit("credential", "credential_1", "ERP")
    project("push")
    project.edit("flow", "Notas fiscais", "Notas fiscais eletrônicas", id=2)
    project("push")
    _runs(project)
    project("table", "erase", "table:1", "--where", "CPF=77777777740", "--force")
    publish(project, 2)


def populate(api):
    users = [("maria.aparecida.nascimento@example.com", "viewer", ["Vendas Sudeste"]), ("metabase", "editor", [])]
    for name, role, groups in users:
        api.post("users", json={"name": name, "role": role, "groups": groups}).raise_for_status()
    api.post("batches", json={"flowIds": [3]}).raise_for_status()
    api.put("files/Metas_comerciais_por_vendedor_revisadas_2026.csv", content="id;meta\n1;10\n").raise_for_status()
