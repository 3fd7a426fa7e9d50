"""What stands behind the fake drivers: DuckDB, spoken to in another dialect. It proves nothing about a real server."""

import inspect
import json
import os
import re
import socket
import threading
from functools import wraps

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from comporta.api.runs import Watch
from comporta.model.errors import SourceError, TransientError

PASSWORD = "s3g;r}e'do"
_CATALOGUE = """
CREATE SCHEMA fake;
CREATE VIEW fake.tables AS SELECT table_oid AS id, table_name AS name, estimated_size AS size
    FROM duckdb_tables() WHERE schema_name = 'main';
CREATE TABLE fake.declared (name VARCHAR, type VARCHAR);
CREATE VIEW fake.columns AS SELECT t.id, t.name AS owner, column_name AS name, column_index AS place, d.type,
        is_nullable AS nullable
    FROM duckdb_columns() c JOIN fake.tables t ON t.id = c.table_oid JOIN fake.declared d ON d.name = column_name;
CREATE VIEW fake.parts AS SELECT id, owner, number, 'index' || number AS index, number = 1 AS is_key,
        unnest(names) AS name, generate_subscripts(names, 1) AS place
    FROM (SELECT table_oid AS id, table_name AS owner, 1 AS number, constraint_column_names AS names
            FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY'
        UNION ALL SELECT table_oid, table_name, index_oid, expressions::VARCHAR[] FROM duckdb_indexes());
"""


class Failure(Exception):  # noqa: N818
    """Of a kind: sql, cancelled or cut. Each fake words it as its driver does."""


class Server:
    """A subclass gives its dialect, its catalogue's views, and how it reads a time."""

    dialect = None
    views = ""
    slow_query = None
    stored_as = {}
    """DuckDB's type for each declared one that it lacks, by pattern."""

    def __init__(self):
        self.duck = duckdb.connect()
        self.duck.execute("SET GLOBAL TimeZone = 'UTC'; " + _CATALOGUE + self.views)
        self.declared, self.heard, self.logins, self._waiting = {}, [], [], {}

    def execute(self, sql):
        """As the owner, who writes times in ISO 8601."""
        with self.duck.cursor() as duck:
            if found := re.fullmatch(r"(CREATE TABLE \w+) \((.*)\)", sql):
                columns = [each.split(" ", 1) for each in re.split(r", (?![^(]*\))", found[2])]
                self.declared = {name.lower(): type.removesuffix(" NOT NULL") for name, type in columns}
                duck.execute("DELETE FROM fake.declared")
                duck.executemany("INSERT INTO fake.declared VALUES (?, ?)", list(self.declared.items()))
                duck.execute(f"{found[1]} ({', '.join(f'{name} {self._stored(type)}' for name, type in columns)})")
            else:
                duck.execute(sqlglot.transpile(sql, self.dialect, "duckdb")[0])

    def _stored(self, type):
        return next((re.sub(old, new, type) for old, new in self.stored_as.items() if re.match(old, type)), type)

    def query(self, sql, session):
        """Gives each column's name and declared type, and the rows as an Arrow table."""
        if sql == self.slow_query:
            self._waiting[session] = waiting = threading.Event()
            waiting.wait(60)
            del self._waiting[session]
            raise Failure(waiting.why, waiting.why)
        try:
            tree = sqlglot.parse_one(sql, self.dialect)
            for literal in list(tree.find_all(exp.Literal)):
                compared = literal.parent.this if isinstance(literal.parent, exp.Predicate) else None
                type = self.declared.get(compared.name.lower(), "") if isinstance(compared, exp.Column) else ""
                if literal.is_string and re.search("DATE|TIME", type):
                    literal.replace(exp.Literal.string(self.read_time(literal.name, type, session)))
            with self.duck.cursor() as duck:
                found = duck.sql(self.adapted(tree).sql("duckdb"))
                columns = [(name, self.declared.get(name.lower(), str(type))) for name, type, *_ in found.description]
                return columns, found.to_arrow_table()
        except (duckdb.Error, sqlglot.errors.SqlglotError) as error:
            raise Failure("sql", str(error).partition("\n")[0]) from None

    def adapted(self, tree):
        return tree

    def read_time(self, text, type, session):
        return text

    def running(self):
        return len(self._waiting)

    def stop(self, session=None, why="cut"):
        for each, waiting in list(self._waiting.items()):
            if session in (None, each):
                waiting.why = why
                waiting.set()

    def terms(self):
        """For a Specimen."""
        return {"execute": self.execute, "running": self.running, "cut": self.stop}


def sizes(type):
    return [int(each) for each in re.findall(r"-?\d+", type)]


def like(real):
    """The fake takes no call that the driver's own function would refuse."""

    def checking(fake):
        @wraps(fake)
        def checked(*arguments, **keywords):
            inspect.signature(real).bind(*arguments, **keywords)
            return fake(*arguments, **keywords)

        return checked

    return checking


def real_server(name):
    """The config in that environment variable, and the password that it holds besides."""
    if name not in os.environ:
        pytest.skip(f"{name} names no server")
    config = json.loads(os.environ[name])
    return config, config.pop("password", None)


def committing(connect):
    """A Specimen's `execute`, on a connection of the real driver."""

    def execute(sql):
        with connect() as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            connection.commit()
            return rows

    return execute


def closed_port():
    """A socket that holds a loopback port and does not listen."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def forget_names(monkeypatch):
    """No host is known, and no resolver is asked."""

    def unknown(*_arguments, **_keywords):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)


def refusal(trial):
    """Whether the credential's failure may pass, and its words, which name it and keep its secret."""
    with pytest.raises(SourceError) as caught:
        trial.tenant.inspect_credential(1, False, Watch())
    message = str(caught.value)
    assert "origem" in message
    assert PASSWORD not in message
    return isinstance(caught.value, TransientError), message


def logged(trial):
    """The log of a load."""
    return str(trial.tenant.run_log(1, trial.load().job_id))
