"""dlt's full load of every table of a database, tuned: ConnectorX into Parquet load files, with parallel workers.

Usage: dlt_database.py URL duckdb|delta FOLDER
"""

import sys
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_database

url, destination, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
source = sql_database(url.replace("postgresql:", "postgresql+psycopg:"), backend="connectorx", chunk_size=100_000)
target = (
    dlt.destinations.duckdb(str(folder / "warehouse.duckdb"))
    if destination == "duckdb"
    else dlt.destinations.filesystem(str(folder / "lake"))
)
pipeline = dlt.pipeline("bench", pipelines_dir=str(folder / "state"), destination=target, dataset_name="erp")
pipeline.run(
    source.parallelize(),
    write_disposition="replace",
    loader_file_format="parquet",
    table_format="delta" if destination == "delta" else None,
)
counts = pipeline.last_trace.last_normalize_info.row_counts
print(sum(rows for table, rows in counts.items() if not table.startswith("_dlt")))
