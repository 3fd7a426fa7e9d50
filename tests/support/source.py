"""A database of its own on the test server, as one test's ERP."""

import time
import uuid

import psycopg


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Database:
    def __init__(self, port, options=""):
        self.port, self.name = port, f"erp_{uuid.uuid4().hex}"
        self._as_admin(f"CREATE DATABASE {self.name} {options}")
        self._connection = self.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        self._connection.close()
        self._as_admin(f"DROP DATABASE {self.name} WITH (FORCE)")

    def _as_admin(self, sql):
        with self.connect("postgres") as connection:
            connection.execute(sql)

    def connect(self, name=None):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user="postgres", dbname=name or self.name, autocommit=True
        )

    def __call__(self, sql, parameters=None):
        cursor = self._connection.execute(sql, parameters, prepare=False)
        return cursor.fetchall() if cursor.description else None

    @property
    def config(self):
        return {"hostname": "127.0.0.1", "port": self.port, "database": self.name, "username": "postgres"}

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{self.name}"

    def visitors(self, wait_event=None):
        """The process ids of Comporta's connections."""
        found = self(
            "SELECT pid, wait_event FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = 'comporta'"
        )
        return [pid for pid, event in found if wait_event in (None, event)]
