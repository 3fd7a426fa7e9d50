"""What each BigQuery type becomes. A column is its entry in the API's schema."""

from typing import Any

import pyarrow as pa

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.values import to_json
from comporta.sources.dbapi.fields import Field, decimal_field

Column = dict[str, Any]

_PLAIN = {
    "INTEGER": pa.int64(),
    "FLOAT": pa.float64(),
    "NUMERIC": pa.decimal128(38, 9),
    "BOOLEAN": pa.bool_(),
    "BYTES": pa.binary(),
    "DATE": pa.date32(),
    "DATETIME": WALL_TIME,
    "TIMESTAMP": INSTANT,
}


def field_of(column: Column) -> Field:
    name, type = column["name"], column["type"]
    if type == "RECORD" or column.get("mode") == "REPEATED":
        return Field(name, pa.string(), to_json)
    if type == "BIGNUMERIC":
        return decimal_field(name, None, None)
    return Field(name, _PLAIN.get(type, pa.string()))


def as_fetched(column: Column) -> Column:
    """What is to be text stays the server's text: the client would read the numbers in JSON as floats."""
    type = column["type"]
    return {
        "name": column["name"],
        "type": type if type in (*_PLAIN, "BIGNUMERIC", "RECORD") else "STRING",
        "mode": "REPEATED" if column.get("mode") == "REPEATED" else "NULLABLE",
        "fields": [as_fetched(each) for each in column.get("fields", ())],
    }
