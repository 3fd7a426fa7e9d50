"""SQL over the tenant's tables: one query runs where they lie, and any other in the job, on the columns it asks for."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from comporta.api.files import STAMPS
from comporta.api.host import Condition, TableRead
from comporta.columnar.stream import Stream
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.nodes.kind import NodeContext

if TYPE_CHECKING:
    from comporta.columnar.duck import Duck

_NO_ROW = Condition(op="or")


def query_of(sql: str, tables: Mapping[str, int], limit: int | None = None) -> TableRead:
    """Has the tenant run one query, so that only the files that it needs are read, and only its rows are sent."""
    return TableRead(table_id=next(iter(tables.values())), sql=sql, names=dict(tables), limit=limit)


@contextmanager
def missing_table_advised() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        if re.search(r"Table with name .+? does not exist", error.cause):
            error.advice = sentences(
                _("Name an input or one of the tenant's tables after FROM or JOIN, and not through a variable."),
                advise(
                    _("For the nearest name, see: comporta lint"),
                    _("The flow's Problems offer the nearest name."),
                    "open",
                ),
            )
        raise


def attach_table(duck: "Duck", name: str, id: int, sql: str, context: NodeContext) -> None:
    """Makes it a table of this name, whose rows are fetched for each scan. It has the stamps if `sql` names one."""
    from comporta.columnar.scans import fetched_by_scan

    whole = TableRead(table_id=id, names={name: id}, stamps=any(stamp in sql.casefold() for stamp in STAMPS))

    def fetch(columns: list[str]) -> AbstractContextManager[Stream]:
        return context.read_table(whole.model_copy(update={"columns": columns}))

    with context.read_table(whole.model_copy(update={"where": _NO_ROW})) as nothing:
        duck.attach(name, fetched_by_scan(nothing.schema, fetch, duck, context.runtime))
