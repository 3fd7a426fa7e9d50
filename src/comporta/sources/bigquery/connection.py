"""A client of BigQuery, in the place of a connection: a query is a job, and its rows are the pages of a table."""

import json
import math
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from uuid import uuid4

import pyarrow as pa

from comporta.api.jobs import Place, SourceColumn, SourceIndex, SourceTable
from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.values import to_json
from comporta.sources.bigquery.source import DIALECT, DRIVER, Config
from comporta.sources.dbapi.connection import CONNECT_SECONDS, DbapiConnection, Diagnosis, diagnose_network
from comporta.sources.dbapi.fields import Field, batch_of, decimal_field
from comporta.sources.visit import Visit

_PASSING = {"rateLimitExceeded", "jobRateLimitExceeded", "backendError", "jobBackendError", "internalError"}
_REQUEST_SECONDS = 300
_RETRY_SECONDS = 30
Column = dict[str, Any]
"""An entry of the API's schema."""
_PLAIN = {
    "INTEGER": pa.int64(),
    "FLOAT": pa.float64(),
    "NUMERIC": pa.decimal128(38, 9),
    "BOOLEAN": pa.bool_(),
    "BYTES": pa.binary(),
    "DATE": pa.date32(),
    "DATETIME": WALL_TIME,
    "TIMESTAMP": INSTANT,
}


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
        self._limits = {"retry": self._driver.DEFAULT_RETRY.with_timeout(_RETRY_SECONDS), "timeout": _REQUEST_SECONDS}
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
        """The service account of the JsonKey; never the machine's own, nor a key that names a program or a URL."""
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
            advise(
                _("Put the whole JSON key file there, as Google gave it, and push."),
                _("Paste the whole JSON key file there, as Google gave it."),
            ),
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
        settings = self._driver.QueryJobConfig(use_legacy_sql=False, connection_properties=[zone])
        if dataset := self.config.Dataset:
            settings.default_dataset = self._driver.DatasetReference.from_string(dataset, self.config.ProjectId)
        if self.config.MaximumBytesBilled:
            settings.maximum_bytes_billed = self.config.MaximumBytesBilled
        if self.visit.timeout:
            settings.job_timeout_ms = math.ceil(self.visit.timeout * 1000)
        try:
            self._job = self.connection.query(sql, settings, self._job_id, job_retry=None, **self._limits)
        except self._api_errors.Conflict:
            # The reply was lost, and the request sent again. Its id kept the query from being billed twice.
            self._job = self.connection.get_job(self._job_id, **self._limits)
        if self._stopped:
            self.interrupt()
            return []
        self._result = self._job.result(max_results=0, retry=self._limits["retry"], job_retry=None)
        return [self.field(column) for column in self._result.schema]

    def field(self, description: Any) -> Field:
        column = description.to_api_repr()
        self.note_finer_time(description.name, int(column.get("timestampPrecision") or 0))
        return _field_of(column)

    def batches(self, fields: list[Field]) -> Iterator[pa.RecordBatch]:
        schema = [_as_fetched(column.to_api_repr()) for column in self._result.schema]
        table, missing = self._driver.Table(self._job.destination, schema), self._result.total_rows
        for page in self.connection.list_rows(table, **self._limits).pages if missing else ():
            if rows := [tuple(row) for row in page]:
                missing -= len(rows)
                yield batch_of(rows, fields)
        if missing:
            raise self.visit.broke_off(_("it sent another number of rows than it had counted."))

    def table_names(self) -> list[SourceTable]:
        client, found = self.connection, []
        for dataset in client.list_datasets(**self._limits):
            with self._unless_hidden(dataset.dataset_id):
                for table in client.list_tables(dataset.reference, **self._limits):
                    if self._stopped:
                        return []
                    found.append(_source_table(table.to_api_repr()))
        return sorted(found, key=lambda table: table.place)

    def tables_at(self, places: Collection[Place]) -> list[SourceTable]:
        found = []
        for dataset, name in sorted(places):
            if self._stopped:
                return []
            with self._unless_hidden(f"{dataset}.{name}"):
                table = self._driver.DatasetReference(self.config.ProjectId, dataset).table(name)
                found.append(_source_table(self.connection.get_table(table, **self._limits).to_api_repr()))
        return [table for table in found if table.columns]

    @contextmanager
    def _unless_hidden(self, name: str) -> Iterator[None]:
        """Logs and skips a dataset or a table that the key may not read, or that is gone."""
        try:
            yield
        except (self._api_errors.Forbidden, self._api_errors.NotFound) as error:
            self.visit.log(_("{name} is not listed: {reason}", name=name, reason=self.diagnose(error).reason))

    def diagnose(self, error: Exception) -> Diagnosis:
        if isinstance(error, self._api_errors.RetryError):
            error = error.cause
        if not isinstance(error, self._api_errors.GoogleAPICallError):
            reason = str(error.args[0] if error.args and not isinstance(error, OSError) else error)
            passing = getattr(error, "retryable", False) or "ChunkedEncoding" in type(error).__name__
            found = diagnose_network(error) or Diagnosis(reason, passing)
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
        return Diagnosis(first.get("message") or error.message, passing, advice)

    def interrupt(self) -> None:
        self._stopped = True
        if self._job is not None and self._result is None:
            self.connection.cancel_job(self._job_id, location=self._job.location, retry=None, timeout=CONNECT_SECONDS)

    def close(self) -> None:
        self.connection.close()


def _field_of(column: Column) -> Field:
    name, type = column["name"], column["type"]
    if type == "RECORD" or column.get("mode") == "REPEATED":
        return Field(name, pa.string(), to_json)
    if type == "BIGNUMERIC":
        return decimal_field(name, None, None)
    return Field(name, _PLAIN.get(type, pa.string()))


def _as_fetched(column: Column) -> Column:
    """The column to ask for. Text is asked for as STRING, or the client would read numbers in JSON as floats."""
    type = column["type"]
    return {
        "name": column["name"],
        "type": type if type in (*_PLAIN, "BIGNUMERIC", "RECORD") else "STRING",
        "mode": "REPEATED" if column.get("mode") == "REPEATED" else "NULLABLE",
        "fields": [_as_fetched(each) for each in column.get("fields", ())],
    }


def _source_table(resource: dict[str, Any]) -> SourceTable:
    """A table as the API describes it, which scans no data and costs nothing."""
    columns = [
        SourceColumn(
            name=column["name"],
            type="ARRAY" if column.get("mode") == "REPEATED" else column["type"],
            nullable=column.get("mode") != "REQUIRED",
        )
        for column in resource.get("schema", {}).get("fields", ())
    ]
    # There are no indexes, but a filter on these spares a scan as one would.
    partitioning = resource.get("timePartitioning") or resource.get("rangePartitioning") or {}
    pruning = [[partitioning["field"]] if "field" in partitioning else [], resource.get("clustering", {}).get("fields")]
    return SourceTable(
        schema_name=resource["tableReference"]["datasetId"],
        name=resource["tableReference"]["tableId"],
        columns=columns,
        primary_key=resource.get("tableConstraints", {}).get("primaryKey", {}).get("columns", []),
        indexes=[SourceIndex(columns=names, unique=False) for names in pruning if names],
        view=resource.get("type") in ("VIEW", "MATERIALIZED_VIEW"),
        rows=int(resource.get("numRows", 0)) or None,
    )
