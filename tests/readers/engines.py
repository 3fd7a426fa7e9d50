"""Asks one engine about tables, in a process of its own: `python engines.py ENGINE QUESTIONS ANSWERS`.

It imports nothing of Comporta's. Each table is read whole, and then once for each filter, which gives ids.
"""

import operator
import pickle
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def polars(folder, filters):
    import polars as pl

    table = pl.scan_delta(folder)
    types = table.collect_schema()

    def ids(name, test, value):
        column = pl.col(name)
        if test in COMPARISONS:
            condition = COMPARISONS[test](column, pl.lit(value, dtype=types[name]))
        else:
            condition = column.is_null() if test == "IS NULL" else column.is_not_null()
        return table.filter(condition).select("ID").collect()["ID"].to_list()

    return table.collect().to_arrow(), [ids(*each) for each in filters]


def clickhouse(folder, filters):
    from chdb.session import Session

    with Session() as session:

        def ask(sql):
            return pa.ipc.open_file(session.query(sql, "Arrow").bytes()).read_all()

        table = f"deltaLakeLocal({_text(folder.encode())})"
        session.query("SET output_format_arrow_string_as_string = 0, session_timezone = 'UTC'")
        types = {row["name"].decode(): row["type"].decode() for row in ask(f"DESCRIBE {table}").to_pylist()}

        def ids(name, test, value):
            bound = f"CAST({_literal(value)} AS {types[name]})" if test in COMPARISONS else ""
            # Its Delta library takes a dot in a name for a path into a struct, and bytes for text.
            confused = "." in name or isinstance(value, bytes)
            settings = "SETTINGS delta_lake_enable_engine_predicate = 0" if confused else ""
            return ask(f"SELECT ID FROM {table} WHERE `{name}` {test} {bound} {settings}")["ID"].to_pylist()

        return ask(f"SELECT * FROM {table}"), [ids(*each) for each in filters]


def _literal(value):
    match value:
        case datetime():
            return f"'{value.replace(tzinfo=None)}'"
        case date():
            return f"'{value}'"
        case Decimal():
            return f"'{value:f}'"
        case str():
            return _text(value.encode())
        case bytes():
            return _text(value)
    return repr(value)


def _text(value):
    return "'" + "".join(f"\\x{byte:02x}" for byte in value) + "'"


if __name__ == "__main__":
    engine, questions, answers = sys.argv[1:]
    read = {"polars": polars, "clickhouse": clickhouse}[engine]
    asked = pickle.loads(Path(questions).read_bytes())
    Path(answers).write_bytes(pickle.dumps({name: read(*question) for name, question in asked.items()}))
