"""The connection and cursor of the IRIS driver."""

import re

import iris.dbapi
from iris.dbapi import SQLType

from tests.sources.fakes.server import PASSWORD, Failure, Server, like, sizes

LINK_ERROR = "<COMMUNICATION LINK ERROR> Failed to connect to server; Details: "
_WORDS = {"sql": "<SQL ERROR>; [SQLCODE: <-30>:", "cancelled": "[SQLCODE: <-456>:", "cut": "<COMMUNICATION ERROR> "}
_KEYWORDS = set(re.search(r"connect\((hostname.*)\)", iris.connect.__doc__)[1].split(","))


class Iris(Server):
    stored_as = {"INTEGER": "BIGINT", "BIT": "TINYINT", "LONGVARCHAR": "VARCHAR", "POSIXTIME": "TIMESTAMP"}
    views = """
    CREATE SCHEMA iris;
    CREATE VIEW iris.schemas AS FROM (VALUES ('SQLUser'), ('%Library'), ('Ens_Config')) v(TABLE_SCHEMA);
    CREATE VIEW iris.TABLES AS SELECT TABLE_SCHEMA, name AS TABLE_NAME, 'BASE TABLE' AS TABLE_TYPE
        FROM fake.tables, iris.schemas;
    CREATE VIEW iris.COLUMNS AS SELECT TABLE_SCHEMA, owner AS TABLE_NAME, name AS COLUMN_NAME, type AS DATA_TYPE,
        if(nullable, 'YES', 'NO') AS IS_NULLABLE, 'NO' AS AUTO_INCREMENT, place AS ORDINAL_POSITION
        FROM fake.columns, iris.schemas;
    CREATE VIEW iris.INDEXES AS SELECT TABLE_SCHEMA, owner AS TABLE_NAME, index AS INDEX_NAME, name AS COLUMN_NAME,
        (NOT is_key)::INTEGER AS NON_UNIQUE, is_key::INTEGER AS PRIMARY_KEY, place AS ORDINAL_POSITION
        FROM fake.parts, iris.schemas;
    """
    refusal = None
    stored = staticmethod(lambda value: value)
    """What the driver makes of a value, since IRIS holds it to no type."""

    def install(self, monkeypatch):
        def connect(**settings):
            assert set(settings) <= _KEYWORDS
            if self.refusal:
                raise iris.dbapi.OperationalError(self.refusal)
            if (settings["password"], settings["namespace"]) != (PASSWORD, "ERP"):
                raise iris.dbapi.OperationalError(LINK_ERROR + "<COMMUNICATION ERROR> Details: Access Denied")
            self.logins.append(connection := Connection(self))
            return connection

        monkeypatch.setattr(iris.dbapi, "connect", connect)


class Connection:
    def __init__(self, server):
        self.server = server

    def cursor(self):
        return Cursor(self)

    @like(iris.dbapi.IRISConnection.setAutoCommit)
    def setAutoCommit(self, value):  # noqa: N802
        pass

    def rollback(self):
        self.server.heard.append("rollback")

    def close(self):
        pass


class Cursor:
    def __init__(self, session):
        self._session, self._server, self.description, self.open = session, session.server, None, True

    @like(iris.dbapi.Cursor.setQueryTimeout)
    def setQueryTimeout(self, timeout):  # noqa: N802
        assert isinstance(timeout, int)

    @like(iris.dbapi.Cursor.execute)
    def execute(self, sql):
        server = self._server
        server.heard.append(sql)
        if sql.startswith("CANCEL QUERY "):
            server.stop(server.logins[int(sql.split()[-1])], "cancelled")
        if not sql.startswith(("SELECT", "WITH")):
            return
        own = {"$JOB": server.logins.index(self._session), "$ZVERSION": "'IRIS for UNIX 2025.1'"}
        for old, new in {**own, "INFORMATION_SCHEMA.": "iris."}.items():
            sql = sql.replace(old, str(new))
        try:
            columns, table = server.query(sql, self._session)
        except Failure as failure:
            raise iris.dbapi.DatabaseError(_WORDS[failure.args[0]] + failure.args[1]) from None
        self.description = tuple(_described(*column) for column in columns)
        change = server.stored if "comporta_suite" in sql else lambda value: value
        self._rows = list(zip(*(map(change, column.to_pylist()) for column in table.columns), strict=True))

    @like(iris.dbapi.Cursor.fetchmany)
    def fetchmany(self, size):
        rows, self._rows = self._rows[:size], self._rows[size:]
        return tuple(DataRow(self, row) for row in rows)

    def fetchall(self):
        return self.fetchmany(len(self._rows))

    def close(self):
        self.open = False


class DataRow:
    def __init__(self, cursor, values):
        self._cursor, self._values = cursor, values

    def __getitem__(self, place):
        if not self._cursor.open:
            raise iris.dbapi.InterfaceError("DataRow is inaccessible and/or Cursor is closed")
        return self._values[place]


def _described(name, type):
    code = SQLType[type.split("(")[0].replace("POSIXTIME", "TIMESTAMP_POSIX")]
    return name, code.value, None, None, *[*sizes(type), 0, 0][:2], 1
