"""dlt's full load of MariaDB's `orders`, tuned: Arrow in large chunks into Parquet load files.

Usage: dlt_mariadb_load.py USER@HOST:PORT/DATABASE connectorx|pyarrow duckdb|delta FOLDER
"""

import sys
from pathlib import Path

from dlt.sources.sql_database import sql_table
from dlt_pipeline import load

address, backend, destination, folder = *sys.argv[1:4], Path(sys.argv[4])
# mysqlclient is the fastest driver that SQLAlchemy has for it.
orders = sql_table(
    f"mysql+mysqldb://{address}?charset=utf8mb4",
    "orders",
    backend=backend,
    chunk_size=100_000,
    backend_kwargs={"return_type": "arrow_stream", "conn": f"mysql://{address}"} if backend == "connectorx" else {},
)
load(orders, destination, folder, write_disposition="replace")
