"""dlt's full load of `orders`, tuned: ConnectorX streaming Arrow into Parquet load files.

Usage: dlt_load.py URL duckdb|delta FOLDER
"""

import sys
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_table

url, destination, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
orders = sql_table(
    url, "orders", backend="connectorx", chunk_size=100_000, backend_kwargs={"return_type": "arrow_stream"}
)
target = (
    dlt.destinations.duckdb(str(folder / "warehouse.duckdb"))
    if destination == "duckdb"
    else dlt.destinations.filesystem(str(folder / "lake"))
)
pipeline = dlt.pipeline("bench", pipelines_dir=str(folder / "state"), destination=target, dataset_name="erp")
pipeline.run(
    orders,
    write_disposition="replace",
    loader_file_format="parquet",
    table_format="delta" if destination == "delta" else None,
)
