"""A whole ERP into an empty warehouse: dlt's `sql_database`, and Comporta's discover, push and flow run --all."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bed import Bed, answer, comporta
from benchmarks.measuring import Measure, measure, require_equal, summary

HERE = Path(__file__).parent
_VERIFY = """
import sys
from pathlib import Path
from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import open_checkout
with open_checkout(Path(sys.argv[1])) as checkout:
    requests = [RunRequest(flow_id=ref.id, action="verify") for ref in checkout.stored() if ref.kind == "flow"]
    print(sum(checkout.tenant.run(request, Watch()).status == "succeeded" for request in requests))
"""
_ROWS = "SELECT sum(reltuples)::bigint FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"


def _dlt(bed: Bed, python: str, destination: str, backend: str, folder: Path) -> tuple[Measure, int]:
    command = [python, HERE / "dlt_database.py", bed.url, destination, backend, folder]
    measured = measure(command, RUNTIME__DLTHUB_TELEMETRY="false", DLT_DATA_DIR=str(folder))
    return measured, int(measured.output)


def _comporta(bed: Bed, folder: Path) -> tuple[Measure, int]:
    comporta(folder, "init", "1", "--timezone", "America/Sao_Paulo")
    header = {"id": 1, "kind": "credential", "lumo": "v2", "tenantId": 1}
    body = {"nome": "erp", "key": "erp", "type": "postgresql", "config": bed.config}
    (folder / "credentials" / "erp--1.yaml").write_text("\n---\n".join(map(json.dumps, (header, body))))
    comporta(folder, "push")
    steps = [comporta(folder, *step) for step in (["discover", "erp"], ["push"], ["flow", "run", "--all", "--strict"])]
    print("  discover, push, run:", ", ".join(f"{step.seconds:.1f} s" for step in steps))
    require_equal("lint's warnings", answer(comporta(folder, "lint"))["warningCount"], 0)
    require_equal("tables that verify finds equal", int(measure([sys.executable, "-c", _VERIFY, folder]).output), 200)
    whole = Measure(sum(step.seconds for step in steps), max(step.megabytes for step in steps))
    return whole, sum(run["inserted"] for run in answer(steps[-1])["runs"])


def run(bed: Bed, repeats: int, dlt_python: str) -> None:
    """`bed` is an empty database."""
    bed.psql("-f", HERE / "erp.sql", "-c", "VACUUM")
    expected = int(bed.psql("-c", _ROWS).output)
    contenders: dict[str, Callable[[Path], tuple[Measure, int]]] = {
        "dlt, ConnectorX to DuckDB": partial(_dlt, bed, dlt_python, "duckdb", "connectorx"),
        "dlt, ConnectorX to Delta": partial(_dlt, bed, dlt_python, "delta", "connectorx"),
        "dlt, pyarrow to DuckDB": partial(_dlt, bed, dlt_python, "duckdb", "pyarrow"),
        "dlt, pyarrow to Delta": partial(_dlt, bed, dlt_python, "delta", "pyarrow"),
        "Comporta": partial(_comporta, bed),
    }
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    for _round in range(repeats):
        for name, contender in contenders.items():
            folder = bed.folder / "erp"
            folder.mkdir()
            measured, rows = contender(folder)
            require_equal(name, rows, expected)
            shutil.rmtree(folder)
            measures[name].append(measured)
            print(f"  {name}: {measured.seconds:.1f} s", flush=True)

    results = {name: summary(each) for name, each in measures.items()}
    dlt = min(results[name].seconds for name in results if name.startswith("dlt"))
    exact = min(results[name].seconds for name in results if "pyarrow" in name)
    print(f"\nAn ERP of 200 tables and {expected:,} rows; verify finds each table equal, and lint has no warning.\n")
    print("| | seconds | time against dlt's best | against its exact backend | peak MB |\n|---|--:|--:|--:|--:|")
    for name, each in results.items():
        ratios = f"{each.seconds / dlt:.2f} | {each.seconds / exact:.2f}"
        print(f"| {name} | {each.seconds:.1f} | {ratios} | {each.megabytes:.0f} |")
