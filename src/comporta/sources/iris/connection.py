"""A connection to InterSystems IRIS."""

import math
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from comporta.model.i18n import _
from comporta.sources.dbapi.connection import DbapiConnection, Trouble
from comporta.sources.dbapi.fields import Field
from comporta.sources.dbapi.fractions import note_finer_time
from comporta.sources.dbapi.network import look_up, network_trouble
from comporta.sources.dbapi.threaded import CONNECT_SECONDS
from comporta.sources.iris.catalogue import QUERIES
from comporta.sources.iris.columns import field_of
from comporta.sources.iris.config import DIALECT, DRIVER, Config
from comporta.sources.visit import Visit

# SQLCODE -110 and -114 are rows that another process has locked.
_PASSING = re.compile(r"<COMMUNICATION (LINK )?ERROR>|SQLCODE: <-11[04]>|allocate a license")


class IrisConnection(DbapiConnection[Config]):
    dialect = DIALECT
    version_query = "SELECT $ZVERSION"
    catalogue = QUERIES

    def __init__(self, config: Config, visit: Visit) -> None:
        super().__init__(config, visit)
        self._driver = DRIVER.load("iris.dbapi")
        # Its compiled part raises RuntimeError.
        self.errors = (self._driver.Error, RuntimeError)
        self._types = {each.value: each.name for each in self._driver.SQLType}
        self._process: int | None = None

    def connect(self) -> Any:
        config = self.config
        look_up(config.hostname)
        return self._driver.connect(
            hostname=config.hostname,
            port=config.port,
            namespace=config.database,
            username=config.username,
            password=self.visit.password or "",
            timeout=CONNECT_SECONDS,
            sharedmemory=False,
            sslconfig=config.sslconfig or False,
        )

    def begin(self) -> None:
        # By default IRIS shows rows that are not committed, and may never be.
        self.rows("SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY")
        self._process = int(self.rows("SELECT $JOB")[0][0])
        self.connection.setAutoCommit(False)
        self.rows("START TRANSACTION")

    def execute(self, sql: str) -> list[Field]:
        self.cursor = self.connection.cursor()
        # Older drivers have no timeout.
        if self.visit.timeout and hasattr(self.cursor, "setQueryTimeout"):
            self.cursor.setQueryTimeout(math.ceil(self.visit.timeout))
        self.cursor.execute(sql)
        return [self.field(each) for each in self.cursor.description or ()]

    def field(self, description: Any) -> Field:
        name, code, _shown, _size, precision, scale = description[:6]
        if "TIMESTAMP" in (type := self._types.get(code, "")):
            note_finer_time(self.visit, name, scale)
        return field_of(name, type, precision, scale)

    def rows(self, sql: str) -> list[Sequence[Any]]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            # The driver's rows cannot be read once their cursor is closed.
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def trouble(self, error: Exception) -> Trouble:
        reason = " ".join(str(error).split())
        if "<SSL Error>" in reason:
            return Trouble(reason, advice=_("Check sslconfig, and the file that ISC_SSLconfigurations names."))
        # A wrong login or namespace comes as a fault of the link too.
        passing = bool(_PASSING.search(reason)) and not re.search("Access Denied|<NAMESPACE>", reason, re.IGNORECASE)
        return network_trouble(error) or Trouble(reason, passing)

    def interrupt(self) -> None:
        # The driver has no cancel, but a login may cancel its own query from another connection.
        with closing(self.connect()) as other, closing(other.cursor()) as cursor:
            cursor.execute(f"CANCEL QUERY {self._process}")
