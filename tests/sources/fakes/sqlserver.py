"""mssql-python's connection and cursor, for a login whose language is Portuguese."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import mssql_python
import pyarrow as pa
from mssql_python.connection_string_parser import _ConnectionStringParser
from mssql_python.exceptions import raise_exception
from sqlglot import exp

from tests.sources.fakes.server import PASSWORD, Failure, Server, like, sizes

_STATES = {"sql": "42000", "cancelled": "HY008", "cut": "08S01"}
_PREFIX = "[Microsoft][ODBC Driver 18 for SQL Server]"


class SqlServer(Server):
    dialect = "tsql"
    stored_as = {
        "DATETIME2.*": "TIMESTAMP_NS",
        "DATETIMEOFFSET.*": "TIMESTAMPTZ",
        "MONEY": "DECIMAL(19, 4)",
        "TINYINT": "UTINYINT",
        "UNIQUEIDENTIFIER|N?VARCHAR.MAX.|SQL_VARIANT": "VARCHAR",
        "BIT": "BOOLEAN",
        "ROWVERSION": "BLOB",
    }
    views = """
    CREATE SCHEMA sys;
    CREATE VIEW sys.schemas AS SELECT 1 AS schema_id, 'dbo' AS name;
    CREATE VIEW sys.objects AS SELECT id AS object_id, name, 1 AS schema_id, 'U' AS type, 0 AS is_ms_shipped
        FROM fake.tables;
    CREATE VIEW sys.partitions AS SELECT id AS object_id, index_id, size AS rows
        FROM fake.tables, (VALUES (1), (2)) v(index_id);
    CREATE VIEW sys.columns AS SELECT id AS object_id, name, place AS column_id, nullable AS is_nullable,
        false AS is_identity, if(type = 'ROWVERSION', 189, 56) AS system_type_id, 0 AS user_type_id FROM fake.columns;
    CREATE VIEW sys.indexes AS SELECT DISTINCT id AS object_id, number AS index_id, index AS name, is_key AS is_unique,
        is_key AS is_primary_key, 0 AS has_filter, 0 AS is_disabled, 0 AS is_hypothetical FROM fake.parts;
    CREATE VIEW sys.index_columns AS SELECT id AS object_id, number AS index_id, p.place AS key_ordinal,
        c.place AS column_id FROM fake.parts p JOIN fake.columns c USING (id, name);
    CREATE TABLE sys.databases AS SELECT 'erp' AS name, 0 AS snapshot_isolation_state;
    CREATE MACRO db_name() AS 'erp';
    CREATE MACRO type_name(id) AS if(id = 189, 'timestamp', 'int');
    CREATE MACRO quotename(name) AS '[' || name || ']';
    CREATE MACRO has_perms_by_name(object, class, permission, part, part_class) AS 1;
    """
    late = None
    """How an error comes after the first rows: raised, noted or next; or `result` for a second one."""
    refusal = None

    def adapted(self, tree):
        for plus in list(tree.find_all(exp.Add)):
            plus.replace(exp.DPipe(this=plus.this, expression=plus.expression))
        return tree

    def read_time(self, text, type, session):
        if type != "DATETIME":
            return text
        if re.search(r"\.\d{4}|[-+]\d\d:\d\d$", text):
            raise Failure("sql", "Falha ao converter data e/ou hora da cadeia de caracteres.")
        if session.day_first:
            text = f"{text[:5]}{text[8:10]}-{text[5:7]}{text[10:]}"
        moment = datetime.fromisoformat(text)
        ticks = round(moment.microsecond * 300 / 1e6)
        return str(moment.replace(microsecond=0) + timedelta(milliseconds=round(ticks * 10 / 3)))

    def install(self, monkeypatch):
        @like(mssql_python.connect)
        def connect(autocommit=False, timeout=0, **settings):
            # The driver's own writer and reader of connection strings. It drops a keyword that it does not know.
            text, known = mssql_python.Connection._construct_connection_string(None, "", **settings)
            assert len(known) == len(settings) + 2
            self.logins.append(login := _ConnectionStringParser()._parse(text))
            if self.refusal:
                raise_exception(self.refusal[0], _PREFIX + self.refusal[1])
            if login["pwd"] != PASSWORD:
                raise_exception("28000", f"{_PREFIX}[SQL Server]Falha de logon do usuário '{login['uid']}'.")
            assert not autocommit
            return Connection(self)

        monkeypatch.setattr(mssql_python, "connect", connect)


class Connection:
    def __init__(self, server):
        self.server, self.day_first, self.timeout = server, True, 0

    def cursor(self):
        return Cursor(self)

    def rollback(self):
        self.server.heard.append("rollback")

    def close(self):
        self.server.heard.append("close")


class Cursor:
    def __init__(self, session):
        self._session, self._server, self._read = session, session.server, 0
        self.description, self.messages = None, []
        self.hstmt = SimpleNamespace(_cancel=lambda: self._server.stop(session, "cancelled"))

    @like(mssql_python.Cursor.execute)
    def execute(self, sql):
        self._server.heard.append(sql)
        if sql.startswith("SET "):
            self._session.day_first &= "SET DATEFORMAT ymd" not in sql
            return
        try:
            sql = sql.replace("@@VERSION", "'Microsoft SQL Server 2022 \n\tCopyright'")
            self._columns, self._table = self._server.query(sql, self._session)
        except Failure as failure:
            raise_exception(_STATES[failure.args[0]], f"{_PREFIX}[SQL Server]{failure.args[1]}")
        self.description = [_described(*column) for column in self._columns]

    def fetchall(self):
        return list(zip(*(column.to_pylist() for column in self._table.columns), strict=True))

    @like(mssql_python.Cursor.arrow_batch)
    def arrow_batch(self, batch_size=8192):
        if variants := [name for name, type in self._columns if type == "SQL_VARIANT"]:
            raise RuntimeError(f"Unsupported data type for Arrow batch fetch for column - {variants[0]}")
        if self._read and self._server.late == "raised":
            raise_exception("22012", "Erro de divisão por zero.")
        rows = self._table.slice(self._read, batch_size)
        self._read += len(rows)
        if rows:
            self.messages.append(("[01003] (8153)", "Aviso: o valor nulo é eliminado."))
        if rows and self._server.late == "noted":
            self.messages.append(("[22012] (8134)", "Erro de divisão por zero."))
        arrays = [_fetched(column.combine_chunks()) for column in rows.columns]
        fields = [pa.field(name, each.type, name != "id") for name, each in zip(rows.column_names, arrays, strict=True)]
        return pa.record_batch(arrays, schema=pa.schema(fields))

    def nextset(self):
        if self._server.late == "next":
            raise_exception("22012", "Erro de divisão por zero.")
        return self._server.late == "result"

    def close(self):
        self.hstmt = None


def _described(name, type):
    kinds = {"DATETIME": datetime, "UNIQUEIDENTIFIER": UUID, "DECIMAL": Decimal}
    python = next((python for start, python in kinds.items() if type.startswith(start)), str)
    return "" if "(" in name else name, python, None, 0, 0, (sizes(type.partition("(")[2]) or [0])[-1], True


def _fetched(values):
    type = values.type
    if pa.types.is_timestamp(type):
        return values.cast(pa.timestamp("us", type.tz and "+00:00"), safe=False)
    wider = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary(), pa.time64("us"): pa.time64("ns")}
    return values.cast(wider.get(type, type))
