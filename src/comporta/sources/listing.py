"""Turns a database's own catalogue into a list of tables."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from comporta.api.jobs import SourceColumn, SourceTable


def source_tables(rows: Iterable[tuple[Any, ...]]) -> list[SourceTable]:
    """Rows of (schema, table, column, type, nullable, place in the primary key), in order of table and column."""
    tables = []
    for (schema, name), group in groupby(rows, key=lambda row: row[:2]):
        columns = [row[2:] for row in group]
        key = sorted((place, column) for column, _type, _nullable, place in columns if place is not None)
        tables.append(
            SourceTable(
                schema_name=schema,
                name=name,
                columns=[SourceColumn(name=name, type=type, nullable=null) for name, type, null, _place in columns],
                primary_key=[column for _place, column in key],
            )
        )
    return tables
