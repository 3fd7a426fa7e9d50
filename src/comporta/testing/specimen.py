"""What the source suite is told of a database, and the workspace in which it reads it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from comporta.api.records import RunRecord
from comporta.api.tenant import RunRequest, Watch
from comporta.library.opening import embedded_tenant, init_workspace
from comporta.model.flow import SINK
from comporta.sources.registry import sources
from comporta.workspace.copies import Checkout
from comporta.workspace.pushing import push

ZONE = "America/Sao_Paulo"
TABLE = "comporta_suite"
"""The suite drops and makes this table."""
_USUAL_TYPES = {
    "integer": "INTEGER",
    "text": "VARCHAR(80)",
    "char": "CHAR(4)",
    "decimal": "DECIMAL(12, 2)",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}


@dataclass(frozen=True)
class Specimen:
    """A database in which the suite may write. A test that needs what is left out is skipped."""

    type: str
    config: dict[str, Any]
    execute: Callable[[str], object]
    """Runs a statement as a login that may write, and commits."""
    password: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    """Its names for integer, text, char, decimal, date and timestamp where they are not standard, and for instant."""
    literals: Mapping[str, str] = field(default_factory=dict)
    """How `execute` is to write a date, timestamp or instant, such as "DATE '{}'". By default, in quotes."""
    text_literal: Callable[[str], str] = lambda text: "'" + text.replace("'", "''") + "'"
    fraction_digits: int = 6
    """That its timestamp keeps."""
    values: Sequence[tuple[str, str, str, Any]] = ()
    """A column's type and a literal of it, then the Delta type and the value that must arrive."""
    slow_query: str | None = None
    """Takes a minute or more."""
    running: Callable[[], int] | None = None
    """How many slow queries the server is running."""
    cut: Callable[[], object] | None = None
    """Has the server end the connection that runs the slow query."""
    writes: Sequence[str] = ()
    """Besides the usual ones, queries that would change the table, which has an integer id."""
    wrong: Sequence[tuple[dict[str, Any], str]] = ()
    """Changes to `config`, or to the password, that must fail at once, each with words of the server's reason."""
    has_keys: bool = True
    """It has primary keys and indexes."""

    def create(self, **columns: str) -> None:
        """Each column's kind, or its own declaration."""
        kinds = {**_USUAL_TYPES, **self.types}
        try:  # noqa: SIM105
            self.execute(f"DROP TABLE {TABLE}")
        except Exception:
            # Not every database has IF EXISTS.
            pass
        self.execute(
            f"CREATE TABLE {TABLE} ({', '.join(f'{name} {kinds.get(kind, kind)}' for name, kind in columns.items())})"
        )

    def insert(self, *rows: Sequence[str | int | None]) -> None:
        """Of literals."""
        for row in rows:
            self.execute(
                f"INSERT INTO {TABLE} VALUES ({', '.join('NULL' if each is None else str(each) for each in row)})"
            )

    def literal(self, kind: str, text: str) -> str:
        return self.literals.get(kind, "'{}'").format(text)


class Trial:
    """A workspace with one flow that loads one table from the specimen."""

    def __init__(self, root: Path, specimen: Specimen) -> None:
        folder, _zone = init_workspace(root, 1, ZONE)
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
        """In the order of the column ID."""
        rows = self.tenant.read_table(1).read_all().sort_by("ID").to_pylist()
        return [tuple(row[name] for name in columns) for row in rows]

    def ids(self) -> list[int]:
        return [int(id) for (id,) in self.rows("ID")]

    def _save(self, **bodies: dict[str, Any]) -> None:
        for kind, body in bodies.items():
            documents = ({"id": 1, "kind": kind, "lumo": "v2", "tenantId": 1}, {"nome": "suite", **body})
            text = "\n---\n".join(json.dumps(each, ensure_ascii=False) for each in documents)
            (self._checkout.folder.root / f"{kind}s" / "suite--1.yaml").write_text(text, encoding="utf-8")
        push(self._checkout, [])
