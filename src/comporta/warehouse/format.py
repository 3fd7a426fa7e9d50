"""The format of a table: what Comporta's own columns and its notes in the log mean."""

import re
from collections.abc import Container

import pyarrow as pa
from deltalake import DeltaTable

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import RefusedError
from comporta.model.i18n import _

FORMAT = 2
MARK = "comporta.format=1"
"""A table's Delta description. Delta Lake takes no property of ours in the commit that brings a table's first rows."""
VECTORS_MARK = "comporta.format=2"
"""That of a table which has had a deletion vector."""
_WALL_TIME = {b"comporta.type": b"timestamp_ntz"}
"""The metadata of a `timestamp` column that holds wall times."""


class NewerFormatError(RefusedError):
    pass


def logged_schema(schema: pa.Schema, in_utc: Container[str]) -> pa.Schema:
    """The columns as the log has them, with these wall times labelled UTC."""
    return pa.schema(
        [pa.field(field.name, INSTANT, metadata=_WALL_TIME) if field.name in in_utc else field for field in schema]
    )


def table_schema(delta: DeltaTable) -> tuple[pa.Schema, frozenset[str]]:
    """The reverse of `logged_schema`."""
    logged = pa.schema(delta.schema().to_arrow())
    in_utc = frozenset(field.name for field in logged if _WALL_TIME.items() <= (field.metadata or {}).items())
    return pa.schema([(field.name, WALL_TIME if field.name in in_utc else field.type) for field in logged]), in_utc


def refuse_newer_format(table: int, delta: DeltaTable) -> None:
    """A table with no mark is of the first format."""
    mark = re.search(r"comporta\.format=([0-9]+)", delta.metadata().description or "")
    if mark and int(mark[1]) > FORMAT:
        facts = {"id": table, "found": mark[1], "known": FORMAT}
        raise NewerFormatError(
            _("table:{id} is in format {found}, and this Comporta knows formats up to {known}.", **facts),
            _("Upgrade Comporta; the table is as it was."),
        )
