"""The source database and the workspaces that the benchmark runs on."""

import json
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measuring import Measure, measure
from scripts.postgres_server import programs


@dataclass(frozen=True)
class Bed:
    port: int
    rows: int
    folder: Path
    bucket: str | None = None
    """With it, each workspace has its warehouse on S3."""

    @property
    def url(self) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    @property
    def config(self) -> dict[str, Any]:
        return {"hostname": "127.0.0.1", "port": self.port, "database": "postgres", "username": "postgres"}

    def psql(self, *arguments: object) -> Measure:
        return measure([(programs() or Path()) / "psql", self.url, "-XqAt", "-v", "ON_ERROR_STOP=1", *arguments])

    def copy_out(self, query: str) -> Measure:
        return self.psql("-o", "/dev/null", "-c", f"COPY ({query}) TO STDOUT (FORMAT csv)")

    def workspace(self, root: Path, sql: str, table: dict[str, Any], flow: dict[str, Any], **options: str) -> None:
        options = {"Credential": "erp", "SQL": sql, **options}
        source = {"internalId": "source", "kind": "ExtractPostgreSQL", "options": options}
        place = ("--warehouse", f"s3://{self.bucket}/{uuid.uuid4().hex}") if self.bucket else ()
        make_workspace(root, [source], table, flow, {"type": "postgresql", "config": self.config}, place)


def make_workspace(
    root: Path,
    nodes: list[dict[str, Any]],
    table: dict[str, Any],
    flow: dict[str, Any],
    credential: dict[str, Any] | None = None,
    place: tuple[str, ...] = (),
) -> None:
    """With flow:1 loading table:1 from the last of the nodes, pushed."""
    root.mkdir(exist_ok=True)
    comporta(root, "init", "1", "--timezone", "America/Sao_Paulo", *place)
    sink = {"kind": "InsertDatawarehouse", "inputs": [nodes[-1]["internalId"]], "options": {"TableID": 1}}
    nodes = [*nodes, {"internalId": "sink", **sink}]
    edges = [{"from": name, "to": node["internalId"]} for node in nodes for name in node.get("inputs", ())]
    bodies = {"table": table, "flow": {**flow, "nodes": {"Processors": nodes, "Connections": edges}}}
    for kind, body in (bodies | ({"credential": {"key": "erp", **credential}} if credential else {})).items():
        documents = ({"id": 1, "kind": kind, "lumo": "v2", "tenantId": 1}, {"nome": "orders", **body})
        (root / f"{kind}s" / "orders--1.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
    comporta(root, "push")


def comporta(root: Path, *arguments: str) -> Measure:
    return measure([Path(sys.executable).with_name("comporta"), *arguments, "--workspace", root, "--format", "json"])


def answer(measured: Measure) -> Any:
    return json.loads(measured.output)["data"]


def location(root: Path) -> str:
    return answer(comporta(root, "info", "table:1"))["payload"]["location"]
