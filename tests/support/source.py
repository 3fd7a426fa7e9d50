"""A database of its own on the test server, as one test's ERP."""

import time
import uuid
from collections import defaultdict

import psycopg

_emptied = defaultdict(list)
"""The databases that tests are done with, by server. Emptying one takes a fraction of making one."""
_SYSTEM_GRANTS = "SELECT array_agg(relacl::text ORDER BY oid) FROM pg_class WHERE oid < 16384 AND relacl IS NOT NULL"
_EMPTY = """DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$' LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
    CREATE SCHEMA public AUTHORIZATION pg_database_owner;
    GRANT USAGE ON SCHEMA public TO PUBLIC;
    EXECUTE format('ALTER DATABASE %I RESET ALL', current_database());
END $$"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Database:
    def __init__(self, port, options=""):
        self.port, self.name = port, f"erp_{uuid.uuid4().hex}"
        if options or not self._took_an_emptied_one():
            self._as_admin(f"CREATE DATABASE {self.name} {options}")
        self._connection = self.connect()
        self._grants = None if options else self(_SYSTEM_GRANTS)

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        with self._connection:
            is_emptied = self._empty()
        if is_emptied:
            _emptied[self.port].append(self.name)
        else:
            self._as_admin(f"DROP DATABASE {self.name} WITH (FORCE)")

    def _empty(self):
        """Gives whether it is now as good as new."""
        try:
            self("""RESET ALL; SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid()""")
            self(_EMPTY)
            return self(_SYSTEM_GRANTS) == self._grants
        except psycopg.Error:
            return False

    def _took_an_emptied_one(self):
        """Under a new name, so that nothing that an earlier test left running can reach it."""
        try:
            self._as_admin(f"ALTER DATABASE {_emptied[self.port].pop(0)} RENAME TO {self.name}")
        except (IndexError, psycopg.Error):
            return False
        return True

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
