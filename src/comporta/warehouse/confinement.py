"""Keeps people's SQL to the tables that it is given, and to a time.

DuckDB's own lock keeps it from files, extensions and settings. The screening here is for what that leaves open:
functions that tell of the machine or write logs, and statements that pass for queries.
"""

import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from comporta.api.cancellation import POLL_SECONDS, Cancellation
from comporta.columnar.duck import Duck
from comporta.columnar.workbench import Workbench
from comporta.model.errors import CancelledError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.sql.tokens import DUCKDB, tokens

_TIMEOUT_VARIABLE = "COMPORTA_SQL_TIMEOUT"
_OPENINGS = frozenset(
    {"SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"}
    | {"SHOW", "DESCRIBE", "DESC", "SUMMARIZE"}
)
# Every other table function is refused, those of later versions too. GLOB is also an operator; the lock covers it.
_HARMLESS = frozenset(
    {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary", "glob"}
    | {"histogram", "histogram_values", "pg_timezone_names", "icu_calendar_names", "pragma_table_info"}
    | {"duckdb_columns", "duckdb_views", "duckdb_tables", "duckdb_functions", "duckdb_keywords", "duckdb_types"}
)
_PRYING = frozenset({"current_setting", "getenv", "json_serialize_plan", "write_log"})
_refused: set[str] = set()


def sql_timeout() -> int:
    """In seconds."""
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text := os.environ.get(_TIMEOUT_VARIABLE, "300").strip()):
        raise UsageError(
            _("{name} is {text}.", name=_TIMEOUT_VARIABLE, text=text), _("Set it to a number of seconds, such as 300.")
        )
    return int(text)


def confine(duck: Duck, sql: str, bench: Workbench) -> None:
    """Locks the session, and raises unless `sql` may run in it."""
    # A query that spills leaves room for the loads.
    room = shutil.disk_usage(next(each for each in (bench.scratch, *bench.scratch.parents) if each.exists())).free // 2
    duck.execute(
        f"SET max_temp_directory_size = '{room}B'; SET autoload_known_extensions = false; "
        "SET allow_persistent_secrets = false; SET enable_external_access = false; SET lock_configuration = true"
    )
    found = tokens(sql, DUCKDB, ())
    keys = [token.key for token in found]
    # DuckDB calls any statement with a PIVOT in it a query, and so too one with a COPY in a WITH.
    opening = next((key for key in keys if key not in ("(", ";")), "")
    copies = any(keys[at : at + 3] in (["AS", "(", "COPY"], ["MATERIALIZED", "(", "COPY"]) for at in range(len(keys)))
    if not duck.is_one_query(sql) or opening not in _OPENINGS or copies:
        raise UsageError(_("the SQL is not one query."), _("Write a single SELECT; tables change through flows."))
    for token, following in zip(found, [*keys[1:], ""], strict=True):
        name = (token.text.strip("\"'") if following == "(" else token.text.strip('"')).lower()
        if name == "pg_settings" or (following == "(" and _is_refused(name, duck)):
            raise beyond_the_tables(name)


def beyond_the_tables(what: str) -> RefusedError:
    return RefusedError(
        _("this SQL reads the tenant's tables and nothing else, so {what} is disabled.", what=what),
        _("To query a file or a database, load it with a flow."),
    )


def _is_refused(name: str, duck: Duck) -> bool:
    if not _refused:
        listed = duck.rows("SELECT function_name FROM duckdb_functions() WHERE function_type LIKE 'table%'")
        _refused.update({function for (function,) in listed} - _HARMLESS | _PRYING)
    return name in _refused


@contextmanager
def time_limited(seconds: int | None, bench: Workbench) -> Iterator[Workbench]:
    """A bench whose work is also stopped after so long."""
    if seconds is None:
        yield bench
        return
    own, ended = Cancellation(), threading.Event()

    def stop_when_due() -> None:
        # Again and again: DuckDB forgets an interruption that comes between two statements.
        pause: float = seconds
        while not ended.wait(pause):
            own.cancel()
            pause = POLL_SECONDS

    threading.Thread(target=stop_when_due, daemon=True).start()
    try:
        with bench.cancellation.interrupting(own.cancel):
            yield replace(bench, cancellation=own)
    except CancelledError:
        bench.cancellation.check()
        raise RefusedError(
            _("the query was stopped after {seconds} s.", seconds=seconds),
            _("Make it lighter, or raise {name} where the tenant runs.", name=_TIMEOUT_VARIABLE),
        ) from None
    finally:
        ended.set()
