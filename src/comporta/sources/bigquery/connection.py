"""A client of BigQuery, in the place of a connection: a query is a job, and its rows are the pages of a table."""

import json
import math
import warnings
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any
from uuid import uuid4

import pyarrow as pa

from comporta.api.jobs import SourceTable
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.sources.bigquery.catalogue import source_table
from comporta.sources.bigquery.columns import as_fetched, field_of
from comporta.sources.bigquery.config import DIALECT, DRIVER, Config
from comporta.sources.dbapi.connection import DbapiConnection, Trouble
from comporta.sources.dbapi.fields import Field
from comporta.sources.dbapi.fractions import note_finer_time
from comporta.sources.dbapi.network import network_trouble
from comporta.sources.dbapi.threaded import CONNECT_SECONDS
from comporta.sources.visit import Visit

_PASSING = {"rateLimitExceeded", "jobRateLimitExceeded", "backendError", "jobBackendError", "internalError"}
_REQUEST_SECONDS = 300
_RETRY_SECONDS = 30


class BigQueryConnection(DbapiConnection[Config]):
    dialect = DIALECT

    def __init__(self, config: Config, visit: Visit) -> None:
        super().__init__(config, visit)
        # As they load, Google's packages tell of Python versions that they will drop, in the midst of a run's output.
        warnings.filterwarnings("ignore", "You are using .*Python", FutureWarning)
        self._driver = DRIVER.load()
        self._api_errors = DRIVER.load("google.api_core.exceptions")
        self.errors = (self._api_errors.GoogleAPIError, DRIVER.load("google.auth.exceptions").GoogleAuthError)
        # The client's own would insist for ten minutes, and wait for a reply for ever.
        self._patience = {"retry": self._driver.DEFAULT_RETRY.with_timeout(_RETRY_SECONDS), "timeout": _REQUEST_SECONDS}
        self._job_id = ""
        self._job: Any = None
        self._result: Any = None
        self._stopped = False

    def connect(self) -> Any:
        config = self.config
        return self._driver.Client(
            project=config.ProjectId,
            credentials=self._account(),
            location=config.Location,
            client_options={"api_endpoint": config.ApiEndpoint and config.ApiEndpoint.rstrip("/")},
        )

    def _account(self) -> Any:
        """Never the machine's own identity, nor a kind of key that names a program or an address to ask."""
        key: Any = self.config.JsonKey
        accounts = DRIVER.load("google.oauth2.service_account").Credentials
        try:
            key = json.loads(key, strict=False) if isinstance(key, str) else key
            if key["type"] == "service_account":
                return accounts.from_service_account_info(key)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            # Their words may quote the key.
            pass
        raise SourceError(
            _("the credential {key} has no JsonKey that can be used.", key=self.visit.credential),
            _("Put the whole JSON key file there, as Google gave it, and push."),
        )

    def begin(self) -> None:
        # Free, and the only way to learn that the key may run queries in the project.
        dry = self._driver.QueryJobConfig(dry_run=True)
        self.connection.query("SELECT 1", dry, retry=None, job_retry=None, timeout=CONNECT_SECONDS)

    def server(self) -> str:
        return "BigQuery"

    def execute(self, sql: str) -> list[Field]:
        self._job_id, self._job, self._result = f"comporta_{uuid4().hex}", None, None
        zone = self._driver.ConnectionProperty("time_zone", str(self.visit.zone))
        terms = self._driver.QueryJobConfig(use_legacy_sql=False, connection_properties=[zone])
        if dataset := self.config.Dataset:
            terms.default_dataset = self._driver.DatasetReference.from_string(dataset, self.config.ProjectId)
        if self.config.MaximumBytesBilled:
            terms.maximum_bytes_billed = self.config.MaximumBytesBilled
        if self.visit.timeout:
            terms.job_timeout_ms = math.ceil(self.visit.timeout * 1000)
        try:
            self._job = self.connection.query(sql, terms, self._job_id, job_retry=None, **self._patience)
        except self._api_errors.Conflict:
            # The reply was lost, and the request sent again. Its id kept the query from being billed twice.
            self._job = self.connection.get_job(self._job_id, **self._patience)
        if self._stopped:
            self.interrupt()
            return []
        self._result = self._job.result(max_results=0, retry=self._patience["retry"], job_retry=None)
        return [self.field(column) for column in self._result.schema]

    def field(self, description: Any) -> Field:
        column = description.to_api_repr()
        note_finer_time(self.visit, description.name, int(column.get("timestampPrecision") or 0))
        return field_of(column)

    def batches(self, fields: list[Field]) -> Iterator[pa.RecordBatch]:
        schema = [as_fetched(column.to_api_repr()) for column in self._result.schema]
        table, missing = self._driver.Table(self._job.destination, schema), self._result.total_rows
        for page in self.connection.list_rows(table, **self._patience).pages if missing else ():
            if rows := [tuple(row) for row in page]:
                missing -= len(rows)
                yield self.batch(rows, fields)
        if missing:
            raise self.visit.broke_off(_("it sent another number of rows than it had counted."))

    def tables(self) -> list[SourceTable]:
        client, found = self.connection, []
        for dataset in client.list_datasets(**self._patience):
            try:
                for table in client.list_tables(dataset.reference, **self._patience):
                    if self._stopped:
                        return []
                    found += self._described(table)
            except (self._api_errors.Forbidden, self._api_errors.NotFound) as error:
                self._pass_over(dataset.dataset_id, error)
        return sorted((table for table in found if table.columns), key=lambda table: (table.schema_name, table.name))

    def _described(self, table: Any) -> list[SourceTable]:
        try:
            return [source_table(self.connection.get_table(table.reference, **self._patience).to_api_repr())]
        except (self._api_errors.Forbidden, self._api_errors.NotFound) as error:
            self._pass_over(f"{table.dataset_id}.{table.table_id}", error)
            return []

    def _pass_over(self, name: str, error: Exception) -> None:
        self.visit.log(_("{name} is not listed: {reason}", name=name, reason=self.trouble(error).reason))

    def trouble(self, error: Exception) -> Trouble:
        if isinstance(error, self._api_errors.RetryError):
            error = error.cause
        if not isinstance(error, self._api_errors.GoogleAPICallError):
            reason = str(error.args[0] if error.args and not isinstance(error, OSError) else error)
            passing = getattr(error, "retryable", False) or "ChunkedEncoding" in type(error).__name__
            found = network_trouble(error) or Trouble(reason, passing)
            return found._replace(advice=_("Check the network, and the credential's ProjectId and JsonKey."))
        first = error.errors[0] if error.errors else {}
        code, status = first.get("reason"), error.code or 0
        advice = None
        if code == "bytesBilledLimitExceeded":
            advice = _("Read fewer columns or partitions, or raise MaximumBytesBilled.")
        elif self._job is None and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            advice = _("Check the credential's ProjectId, and that its key has the role BigQuery Job User there.")
        # The client gives status 500 to every failure of a job whose reason it does not know.
        passing = code in _PASSING if code else status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        return Trouble(first.get("message") or error.message, passing, advice)

    def interrupt(self) -> None:
        self._stopped = True
        if self._job is not None and self._result is None:
            self.connection.cancel_job(self._job_id, location=self._job.location, retry=None, timeout=CONNECT_SECONDS)

    def close(self) -> None:
        self.connection.close()
