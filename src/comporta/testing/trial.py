"""The workspace in which the source suite reads a database. It is not public."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import embedded_tenant, init_workspace
from comporta.model.flow import SINK
from comporta.model.refs import Ref
from comporta.sources.registry import sources
from comporta.testing.specimen import Specimen
from comporta.workspace.copies import Checkout
from comporta.workspace.push import push

_ZONE = "America/Sao_Paulo"


class Trial:
    """A workspace with one flow that loads one table from the specimen."""

    def __init__(self, root: Path, specimen: Specimen) -> None:
        folder, _zone = init_workspace(root, 1, _ZONE)
        self.specimen, self.tenant = specimen, embedded_tenant(folder)
        self._checkout = Checkout(folder, self.tenant)
        self.credential()

    def credential(self, **changes: Any) -> None:
        specimen, password = self.specimen, changes.pop("password", self.specimen.password)
        config = {**specimen.config, **changes}
        self._save(
            credential={"key": "origem", "type": specimen.type, "config": config, "password": password, "retries": 1}
        )

    def flow(self, sql: str, key: Sequence[str] = (), timeout: float | None = None, **body: Any) -> None:
        options = {"Credential": "origem", "SQL": sql, "Timeout": timeout, **body.pop("options", {})}
        nodes = [
            {"internalId": "source", "kind": sources()[self.specimen.type].node, "options": options},
            {"internalId": "sink", "kind": SINK, "inputs": ["source"], "options": {"TableID": 1}},
        ]
        graph = {"Processors": nodes, "Connections": [{"from": "source", "to": "sink"}]}
        table = {"key_type": "unique" if key else "duplicate", "key_columns": key}
        self._save(table=table, flow={"load_type": "Total", **body, "nodes": graph})

    def run(self, context: str | None = None, watch: Watch | None = None, **variables: str) -> RunRecord:
        return self.tenant.run(RunRequest(flow_id=1, context=context, variables=variables), watch or Watch())

    def load(self, context: str | None = None, **variables: str) -> RunRecord:
        record = self.run(context, None, **variables)
        if not record.success:
            raise AssertionError(record.message)
        return record

    def rows(self, *columns: str) -> list[tuple[Any, ...]]:
        """The loaded rows, in the order of the column ID."""
        rows = self.tenant.read_table(1).read_all().sort_by("ID").to_pylist()
        return [tuple(row[name] for name in columns) for row in rows]

    def types(self) -> list[str]:
        """The table's, as Delta Lake names them."""
        return [column["type"] for column in self.tenant.describe(Ref("table", 1))["_stored"]["columns"]]

    def ids(self) -> list[int]:
        return [int(id) for (id,) in self.rows("ID")]

    def _save(self, **bodies: dict[str, Any]) -> None:
        for kind, body in bodies.items():
            documents = ({"id": 1, "kind": kind, "lumo": "v2", "tenantId": 1}, {"nome": "suite", **body})
            text = "\n---\n".join(json.dumps(each, ensure_ascii=False) for each in documents)
            (self._checkout.folder.root / f"{kind}s" / "suite--1.yaml").write_text(text, encoding="utf-8")
        push(self._checkout, [])
