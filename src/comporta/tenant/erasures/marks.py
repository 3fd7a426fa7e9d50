"""The hashes that an erasure keeps in place of values, and the rows that they match."""

from base64 import b64decode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.catalog.erasures import Mark, StoredErasure
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.types import INSTANT, WALL_TIME, is_number, type_name
from comporta.model.errors import RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.state import TenantState
from comporta.warehouse import fingerprints
from comporta.warehouse.rowset import RowSet


def signature(tenant: TenantState) -> str:
    return tenant.catalog.site.cipher.sign("erasures: signature")


def secret_for(tenant: TenantState, erasures: list[StoredErasure]) -> bytes:
    """The key of the hashes. Under another, they would match nothing and the rows would come back."""
    own = signature(tenant)
    if lost := next((each for each in erasures if each.signature != own), None):
        facts = {"id": lost.id, "table": lost.table_id}
        raise RefusedError(
            _("erasure {id} of table:{table} was made under another key, so its rows cannot be told.", **facts),
            _("Restore the site's secret key. If it is lost, lift each erasure and make it again."),
        )
    return bytes.fromhex(tenant.catalog.site.cipher.sign("erasures: hashes"))


def mark_of(rows: Iterable[RowSet], columns: list[str], secret: bytes, ends: bool = True) -> Mark:
    """The mark of these rows' values in the columns."""
    found: set[str] = set()
    for each in rows:
        if columns and all(names := [find_column(name, each.schema.names) or "" for name in columns]):
            found.update(*(fingerprints.hashes(batch, secret, ends) for batch in each.stream(names).batches))
    return Mark(columns=columns, hashes=frozenset(found))


def joined(columns: list[str], *marks: Mark) -> Mark:
    """One mark of those that are on these columns. A former key may now be part of one, and name others' rows."""
    alike = (each.hashes for each in marks if _folded(each.columns) == _folded(columns))
    return Mark(columns=columns, hashes=frozenset().union(*alike))


def marked(rows: RowSet, marks: list[Mark], secret: bytes) -> RowSet:
    """The rows that any mark matches. Marks on the same columns take one pass together."""
    found = rows.none()
    for columns in {_folded(each.columns): each.columns for each in marks}.values():
        found |= fingerprints.marked(rows, columns, joined(columns, *marks).hashes, secret)
    return found


def marks_of(erasures: list[StoredErasure], key: list[str]) -> list[Mark]:
    return [*(each.value for each in erasures), joined(in_order(key), *(each.keys for each in erasures))]


def in_order(columns: Iterable[str]) -> list[str]:
    return sorted(columns, key=str.casefold)


def _folded(columns: list[str]) -> tuple[str, ...]:
    return tuple(map(str.casefold, columns))


def typed(where: Mapping[str, str | int], types: dict[str, pa.DataType], zone: tzinfo) -> pa.RecordBatch:
    """The values as one row, each in its column's type. No error quotes one, since errors are logged."""
    row = {}
    for given in in_order(where):
        name = require_column(given, list(types), advise("--where", _("The condition")))
        if name in row:
            raise UsageError(_("the column {column} is given twice.", column=name), _("Erase one value at a time."))
        if where[given] == "":
            raise UsageError(_("the value for {column} is empty.", column=name), _("Write it as COL=VALUE."))
        with suppress(ValueError, ArithmeticError, KeyError, pa.ArrowException):
            row[name] = pa.array([_value(str(where[given]), types[name], zone)], types[name])
        if name not in row:
            facts = {"column": name, "type": type_name(types[name])}
            raise UsageError(
                _("the column {column} is {type}, and cannot hold the value that was given.", **facts),
                _("Write a number as 1234.5, a date as 2026-08-11 and a time as 2026-08-11T14:30:00."),
            )
    return pa.record_batch(row)


def _value(text: str, type: pa.DataType, zone: tzinfo) -> Any:
    if is_number(type):
        if not (number := Decimal(text)).is_finite() or abs(number.adjusted()) > 400:
            raise ValueError
        if pa.types.is_integer(type) and number != int(number):
            raise ValueError
        return number if pa.types.is_decimal(type) else float(number) if pa.types.is_floating(type) else int(number)
    if type in (INSTANT, WALL_TIME):
        given = datetime.fromisoformat(text)
        local = given.astimezone(zone) if given.tzinfo else given.replace(tzinfo=zone)
        return local.astimezone(UTC) if type == INSTANT else local.replace(tzinfo=None)
    if type == pa.bool_():
        return {"true": True, "false": False}[text.lower()]
    if type == pa.binary():
        return b64decode(text, validate=True)
    return date.fromisoformat(text) if type == pa.date32() else text
