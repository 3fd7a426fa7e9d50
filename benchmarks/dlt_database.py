"""dlt's full load of every table of a database, tuned: Arrow into Parquet load files, with parallel workers.

Usage: dlt_database.py URL duckdb|delta connectorx|pyarrow FOLDER
"""

import sys
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_database

url, destination, backend, folder = *sys.argv[1:4], Path(sys.argv[4])
if backend == "pyarrow":
    # Otherwise it opens a connection for every table at once, which the server refuses.
    dlt.config["extract.next_item_mode"] = "fifo"
source = sql_database(url.replace("postgresql:", "postgresql+psycopg:"), backend=backend, chunk_size=100_000)
target = (
    dlt.destinations.duckdb(str(folder / "warehouse.duckdb"))
    if destination == "duckdb"
    else dlt.destinations.filesystem(str(folder / "lake"))
)
pipeline = dlt.pipeline("bench", pipelines_dir=str(folder / "state"), destination=target, dataset_name="erp")
pipeline.run(
    source.parallelize() if backend == "connectorx" else source,
    write_disposition="replace",
    loader_file_format="parquet",
    table_format="delta" if destination == "delta" else None,
)
counts = pipeline.last_trace.last_normalize_info.row_counts
print(sum(rows for table, rows in counts.items() if not table.startswith("_dlt")))
