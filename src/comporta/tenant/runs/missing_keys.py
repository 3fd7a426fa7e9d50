"""The keys that a sweep found at the source and not in the table. The next load must bring them."""

from decimal import Decimal
from typing import Any

from comporta.columnar.stream import find_column
from comporta.model.values import digest
from comporta.model.variables import plain
from comporta.model.writer_state import MissingKeys
from comporta.warehouse.rowset import RowSet

_MOST_LOOKED_THROUGH = 200_000


def hashed(place: int, rows: RowSet, key: list[str]) -> set[str]:
    """A short hash of each row's key. `place` is the table's position among the flow's tables."""
    columns = [find_column(name, rows.schema.names) or name for name in key]
    found = (row.values() for batch in rows.stream(columns).batches for row in batch.to_pylist())
    return {digest([place, *map(_text, values)])[:12] for values in found}


def _text(value: Any) -> str:
    """The same for a number of any type."""
    text = plain(value)
    return text.rstrip("0").rstrip(".") if isinstance(value, Decimal | float) and "." in text else text


def still_missing(missing: MissingKeys | None, brought: list[tuple[RowSet, list[str]]]) -> MissingKeys | None:
    """The keys still missing after each table got these rows. Where they are too many, only counts are compared."""
    if missing is None:
        return None
    count = sum(len(rows) for rows, _key in brought)
    if missing.keys is None or count > _MOST_LOOKED_THROUGH:
        return MissingKeys(count=missing.count - count, keys=None) if missing.count > count else None
    came = {each for place, (rows, key) in enumerate(brought) if rows and key for each in hashed(place, rows, key)}
    keys = sorted(set(missing.keys) - came)
    return MissingKeys(count=len(keys), keys=keys) if keys else None


def unexplained(missing: MissingKeys | None, outside: MissingKeys | None) -> int:
    """How many of them no reconcile has shown to be outside the flow."""
    if missing is None or outside is None:
        return missing.count if missing else 0
    if missing.keys is None or outside.keys is None:
        return max(missing.count - outside.count, 0)
    return len(set(missing.keys) - set(outside.keys))
