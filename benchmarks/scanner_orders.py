"""Copies `orders` to one Parquet file with DuckDB's PostgreSQL scanner.

Usage: scanner_orders.py URL FILE
"""

import sys
from pathlib import Path

import duckdb
import duckdb_extension_postgres_scanner as wheel

url, file = sys.argv[1:]
[extension] = Path(wheel.__path__[0]).glob("extensions/*/postgres_scanner.duckdb_extension")
with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
    # From where it lies, so that nothing is downloaded or copied.
    duck.load_extension(str(extension))
    duck.execute("COPY (FROM postgres_scan($url, 'public', 'orders')) TO $file", {"url": url, "file": file})
