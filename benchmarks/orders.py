"""The flows that load `orders`, dlt's like loads, and the changes made to the source between them."""

from pathlib import Path

from benchmarks.bed import Bed
from benchmarks.measuring import Measure, measure

CHANGED = 10_000
UNIQUE = {"key_type": "unique", "key_columns": ["ID"]}
KEYS = "SELECT id FROM orders"


def create(bed: Bed) -> None:
    bed.psql("-c", "DROP TABLE IF EXISTS orders")
    bed.psql("-v", f"rows={bed.rows}", "-f", Path(__file__).with_name("orders.sql"))


def incremental_workspace(bed: Bed, root: Path, table: dict[str, bool] | None = None, **options: str) -> None:
    """With a lookback, so that every run reads and compares some rows again."""
    flow = {"load_type": "Incremental", "load_type_column": "UPDATED_AT", "lookback": "10m"}
    sweep = {"key_sweep": {"sql": KEYS, "credentialId": 1}}
    sql = "SELECT * FROM orders WHERE updated_at > '{LastDataPoint}'"
    bed.workspace(root, sql, UNIQUE | (table or {}), flow | sweep, **options)


def dlt(bed: Bed, python: str, destination: str, folder: Path, work: str, backend: str = "connectorx") -> Measure:
    command = [python, Path(__file__).with_name("dlt_orders.py"), bed.url, destination, backend, folder, work]
    return measure(command, RUNTIME__DLTHUB_TELEMETRY="false", DLT_DATA_DIR=str(folder))


def dlt_rows(destination: str, folder: Path) -> tuple[str, object]:
    """Where they are, for `fingerprint`."""
    return destination, folder / ("warehouse.duckdb" if destination == "duckdb" else "lake/erp/orders")


def change_recent(bed: Bed, round: int) -> None:
    """Each round takes other rows: those of the last stand in a small file of their own, which is cheap to rewrite."""
    last = bed.rows - round * CHANGED
    _change(bed, f"generate_series({last - CHANGED + 1}, {last})")


def change_spread(bed: Bed, round: int) -> None:
    _change(bed, f"generate_series({round + 1}, {bed.rows}, {bed.rows // CHANGED})")


def _change(bed: Bed, ids: str) -> None:
    later = "(SELECT max(updated_at) FROM orders) + n * interval '1 second'"
    bed.psql(
        "-c",
        f"UPDATE orders SET total = total + 1, status = 'entregue', updated_at = {later}"
        f" FROM {ids} WITH ORDINALITY AS changed(id, n) WHERE orders.id = changed.id",
    )
