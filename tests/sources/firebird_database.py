"""A database of its own on the test Firebird server."""

import uuid

from scripts.firebird_server import PASSWORD


class Database:
    def __init__(self, server, charset="UTF8", dialect=3):
        import firebird.driver as fb

        port, folder = server
        self.config = {
            "hostname": "127.0.0.1",
            "port": port,
            "database": str(folder / f"{uuid.uuid4().hex}.fdb"),
            "username": "SYSDBA",
        }
        self._name = self.config["database"]
        settings = fb.driver_config.register_database(self._name)
        settings.dsn.value = f"inet://127.0.0.1:{port}/{self._name}"
        settings.sql_dialect.value = settings.db_sql_dialect.value = dialect
        settings.db_charset.value, settings.forced_writes.value = charset, False
        self._connection = fb.create_database(self._name, user="SYSDBA", password=PASSWORD, charset="UTF8")

    def connect(self):
        import firebird.driver as fb

        return fb.connect(self._name, user="SYSDBA", password=PASSWORD, charset="UTF8")

    def __call__(self, sql, parameters=None):
        try:
            with self._connection.cursor() as cursor:
                rows = cursor.execute(sql, parameters).fetchall()
            self._connection.commit()
        finally:
            if self._connection.is_active():
                self._connection.rollback()
        return rows

    def close(self):
        self._connection.close()
