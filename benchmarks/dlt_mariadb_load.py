"""dlt's full load of MariaDB's `orders`, tuned: Arrow in large chunks into Parquet load files.

Usage: dlt_mariadb_load.py USER@HOST:PORT/DATABASE connectorx|pyarrow duckdb|delta FOLDER
"""

import sys
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_table

address, backend, destination, folder = *sys.argv[1:4], Path(sys.argv[4])
# mysqlclient is the fastest driver that SQLAlchemy has for it.
orders = sql_table(
    f"mysql+mysqldb://{address}?charset=utf8mb4",
    "orders",
    backend=backend,
    chunk_size=100_000,
    backend_kwargs={"return_type": "arrow_stream", "conn": f"mysql://{address}"} if backend == "connectorx" else {},
)
targets = {"duckdb": (dlt.destinations.duckdb, "warehouse.duckdb"), "delta": (dlt.destinations.filesystem, "lake")}
make, name = targets[destination]
dlt.pipeline("bench", str(folder / "state"), destination=make(str(folder / name)), dataset_name="erp").run(
    orders,
    write_disposition="replace",
    loader_file_format="parquet",
    table_format="delta" if destination == "delta" else None,
)
