"""A Join of a quarter of the rows to all of them, from a DuckDB file, for its peak memory."""

import sys
from pathlib import Path

from benchmarks.bed import answer, comporta, make_workspace
from benchmarks.measuring import measure, require_equal, summary

_BUILD = """
CREATE TABLE pedidos AS
SELECT i AS id, hash(i) % 100000 AS cliente, date '2020-01-01' + (i % 2000)::int AS dia, md5(i::text) AS nota
FROM range({rows}) t(i);
CREATE TABLE itens AS
SELECT i AS id, (hash(i) % {rows})::bigint AS pedido, (i % 99999 / 100)::decimal(12, 2) AS valor,
       'produto ' || i % 5000 AS nome
FROM range({rows} * 4) t(i);
"""
_SUMS = "count(*), sum(hash(ID, NOME, CLIENTE::bigint, DIA, NOTA, VALOR) % 1000003)::bigint"
_JOINED = "(SELECT i.*, cliente, dia, nota FROM itens i JOIN pedidos p ON p.id = pedido)"
_DUCKDB = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1]).execute("SET enable_progress_bar = false")
print(list(connection.execute(sys.argv[2]).fetchone() or ()))
"""


def _node(id: str, kind: str, *inputs: str, **options: object) -> dict[str, object]:
    return {"internalId": id, "kind": kind, "inputs": inputs, "options": options}


def run(folder: Path, rows: int, repeats: int) -> None:
    source = folder / "join.duckdb"
    measure([sys.executable, "-c", _DUCKDB, source, _BUILD.format(rows=rows)])
    expected = measure([sys.executable, "-c", _DUCKDB, source, f"SELECT {_SUMS} FROM {_JOINED}"]).output.strip()
    extractors = [
        _node("itens", "ExtractDuckDB", Credential="erp", SQL="FROM itens"),
        _node("pedidos", "ExtractDuckDB", Credential="erp", SQL="SELECT * RENAME (id AS pedido) FROM pedidos"),
    ]
    keys = {"ChavesPrimario": ["PEDIDO"], "ChavesSecundario": ["PEDIDO"]}
    joins = {
        "items LEFT JOIN orders": _node(
            "join", "Join", "itens", "pedidos", **keys, ColunasATrazer=["CLIENTE", "DIA", "NOTA"]
        ),
        "orders INNER JOIN items": _node(
            "join", "Join", "pedidos", "itens", **keys, ColunasATrazer=["ID", "VALOR", "NOME"], TipoJoin="INNER"
        ),
    }
    lines = []
    for place, (name, join) in enumerate(joins.items()):
        root = folder / f"join-{place}"
        credential = {"type": "duckdb", "config": {"database": str(source)}}
        make_workspace(root, [*extractors, join], {}, {"load_type": "Total"}, credential)
        result = summary([comporta(root, "flow", "run", "flow:1") for _round in range(repeats)])
        [sums] = answer(comporta(root, "sql", f"SELECT {_SUMS} FROM orders"))["rows"]
        require_equal(name, str(list(sums.values())), expected)
        lines.append(f"| {name} | {result.seconds:.1f} | {result.megabytes:.0f} |")
    print(f"\nJoin of {rows:,} orders and {rows * 4:,} items in no order; every value arrived right.\n")
    print("| | seconds | peak MB |\n|---|--:|--:|")
    print(*lines, sep="\n")
