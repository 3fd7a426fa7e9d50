"""The schema that a table has after a load."""

import pyarrow as pa

from comporta.api.records import RunWarning
from comporta.columnar.stream import find_column
from comporta.columnar.types import MAX_DIGITS, common_type, data_fields, type_name
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.warehouse.filters import has_values
from comporta.warehouse.rowset import RowSet


class TypeChangeError(DataError):
    """A column arrives as a type that the stored one does not widen into."""


def next_schema(stored: RowSet, arriving: pa.Schema, replaces_all: bool) -> pa.Schema:
    """The table's schema after a load. Columns match by name, and an empty table takes the arriving schema as it is."""
    if not stored:
        return arriving
    fields = []
    for field in stored.schema:
        name = find_column(field.name, arriving.names)
        type = field.type if name is None else arriving.field(name).type
        # A column that has never had a value may have a type that was only a stand-in.
        free = replaces_all or (common_type(field.type, type) is None and not has_values(stored, field.name))
        fields.append(field.with_type(type if free else _widened(field, type)))
    return pa.schema([*fields, *(field for field in arriving if find_column(field.name, stored.schema.names) is None)])


def new_columns(stored: RowSet, arriving: pa.Schema) -> list[str]:
    """The arriving columns that a table with rows lacks."""
    return [name for name in arriving.names if stored and find_column(name, stored.schema.names) is None]


def _widened(field: pa.Field, arriving: pa.DataType) -> pa.DataType:
    if (common := common_type(field.type, arriving)) is not None:
        return common
    raise TypeChangeError(
        _(
            "the column {column} is stored as {old} and arrives as {new}.",
            column=field.name,
            old=type_name(field.type),
            new=type_name(arriving),
        ),
        advise(
            _(
                "Cast it back in the query or in Types, or replace every row: --context Total, after 'table "
                "truncate' if it is shared."
            ),
            _(
                "Cast it back in the query or in Types, or replace every row with a Total run. If the table is "
                "shared, empty it first."
            ),
            "run",
            context="Total",
        ),
    )


def schema_warnings(share: RowSet, arriving: pa.Schema, after: pa.Schema) -> list[RunWarning]:
    """Warns of columns that came, went or changed. `share` is the run's own rows, as they were before it."""
    before = share.schema
    if not before.names:
        return []
    changes = []
    for field in data_fields(before):
        name = find_column(field.name, after.names)
        if name is None or find_column(field.name, arriving.names) is None:
            # Once none of the share's rows has a value in it, its absence is no longer news.
            if not share or has_values(share, field.name):
                changes.append(_("{column} no longer arrives", column=field.name))
        elif (type := after.field(name).type) != field.type and not both_unsized(type, field.type):
            old, new = type_name(field.type), type_name(type)
            changes.append(_("{column} went from {old} to {new}", column=field.name, old=old, new=new))
    changes += [_("{column} is new", column=name) for name in after.names if find_column(name, before.names) is None]
    if not changes:
        return []
    message = _("columns changed: {count} ({changes}).", count=len(changes), changes="; ".join(changes))
    return [RunWarning(code="schema-changed", message=message)]


def both_unsized(*types: pa.DataType) -> bool:
    """Whether all are decimals of no declared size, whose scale follows their values from run to run."""
    return all(pa.types.is_decimal(type) and type.precision == MAX_DIGITS for type in types)
