"""Makes a DuckDB database of each SQL file in the current folder, as an example's source."""

from pathlib import Path

import duckdb

for script in Path.cwd().glob("*.sql"):
    script.with_suffix(".duckdb").unlink(missing_ok=True)
    with duckdb.connect(script.with_suffix(".duckdb")) as connection:
        connection.execute(script.read_text(encoding="utf-8"))
