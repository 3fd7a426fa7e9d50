"""A first full load of `orders` from MariaDB: dlt's two Arrow backends to each of two destinations, and Comporta."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bed import comporta, location, make_workspace
from benchmarks.measuring import Measure, fingerprint, measure, require_equal, summary
from scripts.mariadb_server import connect, mariadb_server

HERE = Path(__file__).parent
Loaded = tuple[Measure, tuple[str, object]]
"""The measure, and where the rows are."""
Contender = Callable[[str, Path], Loaded]
"""Given the database and an empty folder."""

# The sum of fingerprint.py, in MariaDB's words.
_FINGERPRINT = """SELECT count(*), sum(cast(conv(left(md5(concat_ws('|', id, customer_id, branch_id,
    datediff(issued_on, '1970-01-01'), timestampdiff(microsecond, '1970-01-01', updated_at),
    cast(total AS decimal(30, 10)), cast(discount AS decimal(30, 10)), status, customer_name, doc_key,
    coalesce(note, '(null)'), paid)), 12), 16, 10) AS unsigned)) FROM orders"""
_WIDEN = (
    "ALTER TABLE orders MODIFY total decimal(30, 10); UPDATE orders SET total = total + 12345678901234567890.0123456789"
)


def _fill(port: int, database: str, rows: int, more: str = "") -> str:
    """Gives its fingerprint."""
    script = (HERE / "mariadb_orders.sql").read_text(encoding="utf-8")
    with connect(port) as connection, connection.cursor() as cursor:
        for statement in f"CREATE DATABASE {database}; USE {database}; SET @rows = {rows}; {script}{more}".split(";"):
            if statement.strip():
                cursor.execute(statement)
        cursor.execute(_FINGERPRINT)
        return " ".join(map(str, cursor.fetchone()))


def _dlt(port: int, python: str, backend: str, destination: str, database: str, folder: Path) -> Loaded:
    command = [python, HERE / "dlt_mariadb_load.py", f"root@127.0.0.1:{port}/{database}", backend, destination, folder]
    measured = measure(command, RUNTIME__DLTHUB_TELEMETRY="false", DLT_DATA_DIR=str(folder))
    return measured, (destination, folder / ("warehouse.duckdb" if destination == "duckdb" else "lake/erp/orders"))


def _comporta(port: int, database: str, folder: Path) -> Loaded:
    config = {"hostname": "127.0.0.1", "port": port, "database": database, "username": "root"}
    options = {"Credential": "erp", "SQL": "SELECT * FROM orders"}
    source = {"internalId": "source", "kind": "ExtractMySQL", "options": options}
    make_workspace(folder, [source], {}, {"load_type": "Total"}, {"type": "mysql", "config": config})
    return comporta(folder, "flow", "run", "flow:1"), ("delta", location(folder))


def _load(contender: Contender, database: str, folder: Path) -> tuple[Measure, str]:
    folder.mkdir()
    try:
        measured, rows = contender(database, folder)
        return measured, fingerprint(*rows)
    finally:
        shutil.rmtree(folder)


def _wide_decimals(contender: Contender, expected: str, folder: Path) -> str:
    try:
        return "exact" if _load(contender, "wide", folder)[1] == expected else "wrong"
    except SystemExit as failure:
        reason = next((line for line in str(failure).splitlines() if re.search("panicked|Error", line)), failure)
        print(f"  a load of 30-digit decimals failed: {str(reason)[:200]}", flush=True)
        return "fails"


def run(folder: Path, rows: int, repeats: int, dlt_python: str) -> None:
    with mariadb_server("--innodb-buffer-pool-size=1G") as port:
        expected, wide = _fill(port, "erp", rows), _fill(port, "wide", 100, _WIDEN)
        # dlt's other backends make a Python object of every value too, and then do more.
        contenders: dict[str, Contender] = {
            f"dlt, {backend} to {title}": partial(_dlt, port, dlt_python, backend, title.lower())
            for backend in ("connectorx", "pyarrow")
            for title in ("DuckDB", "Delta")
        }
        contenders["Comporta"] = partial(_comporta, port)
        decimals = {name: _wide_decimals(contender, wide, folder / "full") for name, contender in contenders.items()}
        require_equal("Comporta, on 30-digit decimals,", decimals["Comporta"], "exact")
        measures: dict[str, list[Measure]] = {name: [] for name in contenders}
        # In turn, so that a slow minute of the machine falls on all alike.
        for _round in range(repeats):
            for name, contender in contenders.items():
                measured, found = _load(contender, "erp", folder / "full")
                require_equal(name, found, expected)
                measures[name].append(measured)
                print(f"  {name}: {measured.seconds:.1f} s", flush=True)
    _report(rows, {name: summary(each) for name, each in measures.items()}, decimals)


def _report(rows: int, results: dict[str, Measure], decimals: dict[str, str]) -> None:
    dlt = {name: each.seconds for name, each in results.items() if name.startswith("dlt")}
    best = min(dlt.values())
    exact = min((seconds for name, seconds in dlt.items() if decimals[name] == "exact"), default=float("nan"))
    print(f"\nFull load of {rows:,} rows from MariaDB; every value arrived right. Wide decimals are a load apart.\n")
    print("| | seconds | speed against dlt's best exact | against dlt's best | peak MB | 30-digit decimals |")
    print("|---|--:|--:|--:|--:|---|")
    for name, each in results.items():
        ratios = f"{exact / each.seconds:.2f} | {best / each.seconds:.2f}"
        print(f"| {name} | {each.seconds:.1f} | {ratios} | {each.megabytes:.0f} | {decimals[name]} |")
