"""Keeps users' SQL to the tables that it is given, by DuckDB's own parse of it.

`Duck.lock` closes files, extensions and settings. It leaves open what shows the machine's paths, and writing to the
paths that it allows. A name that is not built into DuckDB needs no judging: it is a given table, the SQL's own, or an
error.
"""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any, Literal

import duckdb
from duckdb import StatementType

from comporta.columnar import safe_sql
from comporta.columnar.statements import Word, definition, without_pivots, words
from comporta.columnar.stream import quote_name
from comporta.model.errors import ComportaError, RefusedError, UsageError
from comporta.model.i18n import _

Scope = Literal["tables", "inputs", "files"]
"""One query over a tenant's tables; a SQL node's statements; or one query that may also read the allowed files."""
Part = dict[str, Any]

_DEEPEST = 10_000
"""DuckDB takes expressions a thousand deep, and each level is several in JSON."""
_COLLATION = re.compile(r"(icu_)?collate_\w+")
_OF_FILES = ("COPY", "ATTACH", "EXPORT", "IMPORT")
_LISTINGS = {
    "function": "SELECT function_name FROM system.main.duckdb_functions() "
    "WHERE internal AND function_type NOT IN ('table', 'table_macro', 'pragma')",
    "table function": "SELECT function_name FROM system.main.duckdb_functions() "
    "WHERE internal AND function_type IN ('table', 'table_macro')",
    "view": "SELECT view_name FROM system.main.duckdb_views() WHERE internal AND schema_name <> 'information_schema'",
    "standard view": "SELECT view_name FROM system.main.duckdb_views() WHERE schema_name = 'information_schema'",
}
_listed: dict[str, frozenset[str]] = {}


def refusal(scope: Scope, what: str, of_files: bool = False) -> RefusedError:
    if scope == "inputs" and not of_files:
        return RefusedError(
            _("{what} is disabled in a SQL node.", what=what),
            _("The manual's page on SQLProcessor lists the statements, settings and functions that it takes."),
        )
    if scope == "inputs":
        return RefusedError(
            _("a SQL node reads its inputs only and writes no file, so {what} is disabled.", what=what),
            _("Read a file with ExtractFile, or a DuckDB file with ExtractDuckDB, and make that node an input."),
        )
    if scope == "files":
        return RefusedError(
            _("this SQL reads its database and data files and nothing else, so {what} is disabled.", what=what),
            _("Write a SELECT over its tables."),
        )
    return RefusedError(
        _("this SQL reads the tenant's tables and nothing else, so {what} is disabled.", what=what),
        _("To query a file or a database, load it with a flow."),
    )


@dataclass(frozen=True)
class Screen:
    connection: duckdb.DuckDBPyConnection
    scope: Scope

    def check(self, sql: str) -> None:
        """Raises unless all of `sql` may run."""
        statements = self.connection.extract_statements(sql)
        if self.scope != "inputs" and len(statements) != 1:
            raise self._no_query("")
        for statement in statements:
            if statement.type == StatementType.SELECT:
                self._query(statement.query, "SELECT")
            elif self.scope == "inputs":
                self._statement(words(statement.query))
            else:
                self._query(without_pivots(words(statement.query)), "")

    def _statement(self, found: list[Word]) -> None:
        verb, made = found[0].key, definition(found)
        if made is None:
            # DuckDB gives the parse of an INSERT, an UPDATE or a DELETE only inside a WITH.
            self._query(f"WITH changed AS ({without_pivots(found)}) SELECT 1", verb)
            return
        if verb in ("SET", "RESET") and made.kind != "VARIABLE" and made.kind.lower() not in safe_sql.SETTINGS:
            raise refusal(self.scope, f"{verb} {made.kind.lower()}")
        for word in dict.fromkeys(made.calls):
            # DuckDB says which function a word names, however it is quoted. Most are keywords, and name none.
            for part in self._parts(f"SELECT {word}()"):
                if "function_name" in part:
                    self._function(part["function_name"].lower())
        for query in made.queries:
            self._query(without_pivots(query), verb, in_macro=made.kind in ("MACRO", "FUNCTION"))

    def _query(self, sql: str, verb: str, in_macro: bool = False) -> None:
        *parts, whole = self._parts(sql)
        if whole["error"] or len(whole["statements"]) != 1:
            raise self._no_query(verb)
        for part in parts:
            kind = None if "class" in part else part.get("type")
            if isinstance(kind, str) and kind not in safe_sql.QUERY_PARTS and not kind.endswith("_TYPE_INFO"):
                if self.scope != "inputs" or kind not in safe_sql.CHANGES:
                    raise self._no_query(kind.partition("_")[0])
            elif kind == "BASE_TABLE":
                self._relation(part["qualified_name"]["path"])
            elif kind == "SHOW_REF":
                self._shown(part)
            elif kind == "TABLE_FUNCTION":
                self._table_function(part["function"], in_macro)
            elif "function_name" in part:
                self._function(part["function_name"].lower())

    def _parts(self, sql: str) -> list[Part]:
        """Every object of the parse, the outermost last."""
        [(text,)] = self.connection.execute("SELECT system.main.json_serialize_sql(?)", [sql]).fetchall()
        while True:
            parts: list[Part] = []
            try:
                json.loads(text, object_hook=lambda part, keep=parts.append: keep(part) or part)  # type: ignore[misc]
            except RecursionError:
                if sys.getrecursionlimit() >= _DEEPEST:
                    raise UsageError(_("the SQL is nested too deeply."), _("Part it with WITH.")) from None
                sys.setrecursionlimit(_DEEPEST)
            else:
                return parts

    def _no_query(self, verb: str) -> ComportaError:
        if self.scope == "inputs":
            return refusal(self.scope, _("this {statement}", statement=verb), verb in _OF_FILES)
        return UsageError(_("the SQL is not one query."), _("Write a single SELECT; tables change through flows."))

    def _is_extra(self, name: str) -> bool:
        """Whether it is safe in this scope, though not in all."""
        if name in safe_sql.VIEW_TEXTS:
            return self.scope != "inputs"
        return self.scope == "files" and name in safe_sql.FILE_READERS

    def _require_own(self, name: str, kind: str) -> None:
        """Raises if DuckDB has such a thing built in."""
        if kind not in _listed:
            _listed[kind] = frozenset(each.lower() for (each,) in self.connection.execute(_LISTINGS[kind]).fetchall())
        if name in _listed[kind]:
            raise refusal(self.scope, name, name in safe_sql.FILE_READERS)

    def _relation(self, path: list[str]) -> None:
        *qualifiers, name = (each.lower() for each in path)
        if name in safe_sql.VIEWS or self._is_extra(name):
            return
        self._require_own(name, "view")
        if "information_schema" in qualifiers:
            self._require_own(name, "standard view")

    def _shown(self, show: Part) -> None:
        name = show.get("table_name", "").lower()
        if show.get("query") or show["show_type"] == "SHOW_FROM" or name in safe_sql.LISTS:
            return
        # Where no table has the name, SHOW gives a setting. A node could drop the table first.
        if show["show_type"] != "SHOW" or self.scope == "inputs":
            raise refusal(self.scope, f"SHOW {name}")
        self.connection.execute("DESCRIBE " + ".".join(map(quote_name, show["qualified_name"]["path"]))).fetchall()

    def _function(self, name: str) -> None:
        # A table function comes here too, and is judged again as one.
        if not (name in safe_sql.FUNCTIONS or self._is_extra(name) or _COLLATION.fullmatch(name)):
            self._require_own(name, "function")

    def _table_function(self, call: Part, in_macro: bool) -> None:
        name = call["function_name"].lower()
        if name in safe_sql.OF_A_TABLE:
            given = enumerate(call.get("arguments", ()))
            for argument in (each for at, each in given if not at or each.get("name", "").lower() == "source"):
                self._table_argument(name, argument["expression"], in_macro)
        elif not (name in safe_sql.TABLE_FUNCTIONS or self._is_extra(name)):
            self._require_own(name, "table function")

    def _table_argument(self, function: str, given: Part, in_macro: bool) -> None:
        path = given.get("column_names") or given.get("literal", {}).get("text", "").split(".")
        if function == "summary" and given["class"] == "SUBQUERY":
            return
        # In a macro, a name may be a parameter that stands for any text.
        if function == "summary" or in_macro or not all(re.fullmatch(r"\w+", each) for each in path):
            raise refusal(self.scope, _("{function} of this argument", function=function))
        self._relation(path)
