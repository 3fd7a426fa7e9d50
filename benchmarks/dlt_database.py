"""dlt's full load of every table of a database, tuned: Arrow into Parquet load files, with parallel workers.

Usage: dlt_database.py URL duckdb|delta connectorx|pyarrow FOLDER
"""

import sys
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_database
from dlt_pipeline import load

url, destination, backend, folder = *sys.argv[1:4], Path(sys.argv[4])
if backend == "pyarrow":
    # Otherwise it opens a connection for every table at once, which the server refuses.
    dlt.config["extract.next_item_mode"] = "fifo"
source = sql_database(url.replace("postgresql:", "postgresql+psycopg:"), backend=backend, chunk_size=100_000)
source = source.parallelize() if backend == "connectorx" else source
pipeline = load(source, destination, folder, write_disposition="replace")
counts = pipeline.last_trace.last_normalize_info.row_counts
print(sum(rows for table, rows in counts.items() if not table.startswith("_dlt")))
