"""BigQuery's REST API and Google's token service, on a loopback port, for the real client."""

import json
import re
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.sources.fakes.server import Failure, Server

PROJECT = "loja-123"
_PAGE_ROWS = 5000
_NAMES = {"INT64": "INTEGER", "BIGINT": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "VARCHAR": "STRING"}
_NAMES["DECIMAL(38,9)"] = "NUMERIC"
_REASONS = {"sql": "invalidQuery", "cancelled": "stopped", "cut": "backendError"}


@cache
def _private_key():
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def config(port):
    """Of a made-up account, all of whose addresses are that port."""
    address = f"http://127.0.0.1:{port}"
    key = {"type": "service_account", "client_email": "x@y.test", "private_key": _private_key().decode()}
    return {"ProjectId": PROJECT, "ApiEndpoint": address, "JsonKey": key | {"token_uri": f"{address}/token"}}


def failure(status, reason, message):
    return status, {"error": {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}}


class BigQuery(Server):
    dialect = "bigquery"
    stored_as = {
        "FLOAT64": "DOUBLE",
        "INT64": "BIGINT",
        "NUMERIC": "DECIMAL(38, 9)",
        "BIGNUMERIC|JSON": "VARCHAR",
        "TIMESTAMP": "TIMESTAMPTZ",
        "BYTES": "BLOB",
        "ARRAY<STRUCT<v NUMERIC>>": "STRUCT(v DECIMAL(38, 2))[]",
        "ARRAY<INT64>": "BIGINT[]",
    }

    def __init__(self):
        super().__init__()
        self.jobs, self.results, self.workers = {}, {}, {}
        self.meddle = lambda _path, reply: reply
        """Given a path and its reply, gives the one to send."""

    def read_time(self, text, type, session):
        moment = datetime.fromisoformat(text)
        if type != "TIMESTAMP" and moment.tzinfo:
            raise Failure("sql", f"Could not cast literal {text} to type {type}")
        properties = self.jobs[session]["configuration"]["query"].get("connectionProperties", ())
        zone = next((ZoneInfo(each["value"]) for each in properties if each["key"] == "time_zone"), UTC)
        return str(moment.replace(tzinfo=moment.tzinfo or zone)) if type == "TIMESTAMP" else text

    def answer(self, path, query, body):
        self.heard.append(path)
        if path == "/token":
            return 200, {"access_token": "made-up", "expires_in": 3600}
        project, *rest = path.removeprefix("/bigquery/v2/projects/").split("/")
        if project != PROJECT:
            return failure(404, "notFound", f"Not found: Project {project}")
        match rest:
            case ["jobs"]:
                return self._insert(json.loads(body))
            case ["jobs", id, "cancel"] if query.get("location") == "southamerica-east1":
                self.stop(id, "cancelled")
                return 200, {"job": self.jobs[id]}
            case ["jobs", id]:
                return 200, self.jobs[id]
            case ["queries", id]:
                self.workers[id].join(0.1)
                schema, rows = self.results.get(id, ([], []))
                done = {"jobComplete": id in self.results, "schema": {"fields": schema}, "totalRows": str(len(rows))}
                return 200, {"jobReference": self.jobs[id]["jobReference"], **done}
            case ["datasets", "_anonymous", "tables", id, "data"]:
                rows, end = self.results[id][1], int(query.get("pageToken", 0)) + _PAGE_ROWS
                more = {"pageToken": str(end)} if end < len(rows) else {}
                return 200, {"totalRows": str(len(rows)), "rows": rows[end - _PAGE_ROWS : end], **more}
        return self._describe(rest)

    def _describe(self, path):
        reference = {"projectId": PROJECT, "datasetId": "erp", "tableId": "comporta_suite"}
        match path:
            case ["datasets"]:
                names = ("erp", "rh")
                return 200, {"datasets": [{"datasetReference": {"projectId": PROJECT, "datasetId": n}} for n in names]}
            case ["datasets", "erp", "tables"]:
                return 200, {"tables": [{"tableReference": reference}]}
            case ["datasets", "erp", "tables", "comporta_suite"]:
                with self.duck.cursor() as duck:
                    columns = duck.execute("SELECT name, type, nullable FROM fake.columns ORDER BY place").fetchall()
                fields = [_field(name, type) | ({} if null else {"mode": "REQUIRED"}) for name, type, null in columns]
                return 200, {"tableReference": reference, "type": "TABLE", "schema": {"fields": fields}}
        return failure(403, "accessDenied", "Access Denied")

    def _insert(self, job):
        id, terms = job["jobReference"]["jobId"], job["configuration"]
        if terms.get("dryRun"):
            return 200, job | {"status": {"state": "DONE"}}
        if id in self.jobs:
            return failure(409, "duplicate", "Already Exists")
        job["jobReference"]["location"], job["status"] = "southamerica-east1", {"state": "RUNNING"}
        terms["query"]["destinationTable"] = {"projectId": PROJECT, "datasetId": "_anonymous", "tableId": id}
        self.jobs[id], self.workers[id] = job, threading.Thread(target=self._work, args=[id, terms["query"]])
        self.workers[id].start()
        return 200, job

    def _work(self, id, terms):
        status = {"state": "DONE"}
        try:
            if int(terms.get("maximumBytesBilled", 10**7)) < 10**7:
                raise Failure("bytesBilledLimitExceeded", "Query exceeded limit for bytes billed.")
            columns, table = self.query(terms["query"], id)
            cells = zip(*([_cell(each) for each in column.to_pylist()] for column in table.columns), strict=True)
            # DuckDB's name for a time that it computed has another meaning here.
            walls = [field.name for field in table.schema if str(field.type) == "timestamp[us]"]
            fields = [_field(name, "DATETIME" if name in walls else type) for name, type in columns]
            rows = [{"f": [_repeated(*pair) for pair in zip(row, fields, strict=True)]} for row in cells]
            self.results[id] = fields, rows
        except Failure as failed:
            status["errorResult"] = {"reason": _REASONS.get(failed.args[0], failed.args[0]), "message": failed.args[1]}
        self.jobs[id]["status"] = status

    @contextmanager
    def listening(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = server.meddle(url.path, server.answer(url.path, dict(parse_qsl(url.query)), body))
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            do_POST = do_GET  # noqa: N815

            def log_message(self, *_arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
            threading.Thread(target=http.serve_forever, args=[0.01]).start()
            try:
                yield http.server_port
            finally:
                http.shutdown()


def _field(name, type):
    if found := re.fullmatch("ARRAY<(.*)>", type):
        return _field(name, found[1]) | {"mode": "REPEATED"}
    if found := re.fullmatch(r"STRUCT<(\w+) (.*)>", type):
        return {"name": name, "type": "RECORD", "fields": [_field(*found.groups())]}
    return {"name": name, "type": _NAMES.get(type, type)}


def _repeated(cell, field):
    """A null array comes as an empty one."""
    return {"v": cell["v"] or []} if field.get("mode") == "REPEATED" else cell


def _cell(value):
    match value:
        case list():
            value = [_cell(each) for each in value]
        case dict():
            value = {"f": [_cell(each) for each in value.values()]}
        case datetime() if value.tzinfo:
            value = str((value - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1))
        case datetime():
            value = value.isoformat()
        case bytes():
            value = b64encode(value).decode()
    return {"v": value if isinstance(value, list | dict | None) else str(value)}
