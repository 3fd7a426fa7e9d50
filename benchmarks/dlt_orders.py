"""dlt's loads of `orders`, tuned: rows come as Arrow, and the cursor's range is open, so that none is hashed.

Usage: dlt_orders.py URL duckdb|delta connectorx|pyarrow FOLDER full|first|upsert|YYYY-MM
"""

import sys
from datetime import date, timedelta
from pathlib import Path

import dlt
from dlt.sources.sql_database import sql_table
from dlt_pipeline import load

url, destination, backend, folder, work = sys.argv[1:]
reading = {"backend": backend, "chunk_size": 100_000}
if backend == "connectorx":
    reading["backend_kwargs"] = {"return_type": "arrow_stream"}
else:
    url = url.replace("postgresql:", "postgresql+psycopg:")
# Each destination's own way to merge; Delta has no other.
merge = {"disposition": "merge", "strategy": "delete-insert" if destination == "duckdb" else "upsert"}
how = {"write_disposition": "replace"}
if work in ("first", "upsert"):
    reading["incremental"] = dlt.sources.incremental("updated_at", range_start="open", primary_key=())
    how = {"write_disposition": merge if work == "upsert" else "append"}
elif work != "full":
    first = date.fromisoformat(f"{work}-01")
    after = (first + timedelta(days=31)).replace(day=1)
    reading["query_adapter_callback"] = lambda query, table: query.where(
        table.c.issued_on >= first, table.c.issued_on < after
    )
    how = {"write_disposition": merge}
load(sql_table(url, "orders", **reading), destination, Path(folder), **how)
