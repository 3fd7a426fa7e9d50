"""Prints a count and a checksum of every value of `orders`, wherever it is. It imports nothing of Comporta.

Usage: fingerprint.py postgresql|delta|duckdb|parquet LOCATION
"""

import sys

import duckdb
import psycopg
from deltalake import DeltaTable


def row_text(microseconds: str) -> str:
    return f"""concat_ws('|', id, customer_id, branch_id, issued_on::date - date '1970-01-01', {microseconds},
        total::decimal(30, 10), discount::decimal(30, 10), status, customer_name, doc_key,
        coalesce(note, '(null)'), paid::int)"""


def fingerprint(kind: str, location: str) -> tuple[int, int]:
    if kind == "postgresql":
        text = row_text("(extract(epoch FROM updated_at) * 1000000)::bigint")
        with psycopg.connect(location) as source:
            query = f"SELECT count(*), sum(('x' || left(md5({text}), 12))::bit(48)::bigint) FROM orders"
            [(count, checksum)] = source.execute(query)
        return count, int(checksum)
    with duckdb.connect(location if kind == "duckdb" else ":memory:") as duck:
        if kind == "delta":
            duck.register(table := "orders", DeltaTable(location, storage_options={"AWS_ALLOW_HTTP": "true"}).scan())
        elif kind == "parquet":
            duck.read_parquet(location).create_view(table := "orders")
        else:
            table = "erp.orders"
        checksum = f"sum(('0x' || left(md5({row_text('epoch_us(updated_at)')}), 12))::bigint)"
        [result] = duck.sql(f"SELECT count(*), {checksum} FROM {table}").fetchall()
    return result


if __name__ == "__main__":
    print(*fingerprint(*sys.argv[1:]))
