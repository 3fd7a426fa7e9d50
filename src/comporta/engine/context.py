"""What the engine gives a running node: its `NodeContext`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from comporta.api.files import Column
from comporta.api.host import Login, TableRead
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.engine.configurators import window_of
from comporta.engine.definition import address_of
from comporta.engine.session import Access, Session, config_of
from comporta.model.contexts import OPEN
from comporta.model.flow import Node
from comporta.model.logins import credential_keys
from comporta.model.table_reads import node_mentions
from comporta.model.variables import Rendering
from comporta.nodes.database_query import DatabaseQuery
from comporta.sources.source import C

if TYPE_CHECKING:
    from comporta.api.uploads import FileVersion

Read = Callable[["Context", DatabaseQuery], AbstractContextManager[Stream]]


@dataclass(frozen=True)
class Context:
    node: Node
    session: Session
    limit: int | None
    rendering: Rendering
    known_columns: list[Column]
    configurer: Callable[[Context, Mapping[str, Any]], None]
    reader: Read

    @property
    def runtime(self) -> Runtime:
        return self.session.runtime

    @property
    def home(self) -> Path:
        return self.session.host.home

    @property
    def zone(self) -> ZoneInfo:
        return self.runtime.zone

    @property
    def scratch(self) -> Path:
        return self.runtime.scratch

    @property
    def cache(self) -> Path:
        return self.session.host.cache

    @property
    def environment(self) -> dict[str, str]:
        return dict(self.session.host.environment())

    def check_cancelled(self) -> None:
        self.runtime.cancellation.check()

    def configure(self, variables: Mapping[str, Any]) -> None:
        self.configurer(self, variables)

    def service(self, credential: str, type: str, config: type[C]) -> tuple[C, str | None]:
        login = self._login(credential, type)
        return config_of(login, config), login.password

    @contextmanager
    def file_server(self, credential: str, type: str, config: type[C]) -> Iterator[tuple[C, Login]]:
        login = self._login(credential, type)
        self.session.addresses.append(address_of(login, read := config_of(login, config)))
        with self.session.host.connection_slot(login):
            yield read, login

    def _login(self, credential: str, type: str) -> Login:
        [key] = credential_keys(credential, self.rendering, several=False)
        return self.session.login(key, type, self.rendering.values)

    def hide(self, *secrets: str | None) -> None:
        self.session.redact.add(secrets)

    def hide_in_rows(self, *tokens: str | None) -> None:
        self.session.masks.add(tokens)

    def admit(self, url: str) -> None:
        self.session.typed.admit(self.node, url)

    def read(self, query: DatabaseQuery) -> AbstractContextManager[Stream]:
        return self.reader(self, query)

    def access(self, credential: str, source: str, timeout: float | None) -> Access:
        access = self.session.access(self._login(credential, source))
        window = window_of(self.rendering.values)
        cut = window if window != OPEN and {"StartDate", "EndDate"} & self.rendering.used else None
        visit = replace(access.visit, timeout=timeout or None, warn=self.warn, log=self.log, window=cut)
        return replace(access, visit=visit)

    @contextmanager
    def read_table(self, read: TableRead) -> Iterator[Stream]:
        read = read.model_copy(update={"beside": self.session.read_together})
        with self.session.host.read_table(read, self.log) as (schema, batches):
            yield Stream(schema, batches)

    def named_tables(self) -> dict[str, int]:
        found = self.session.tables_for(node_mentions(self.node))
        self.session.addresses += [f"table:{id}" for id in sorted(found.values())]
        return found

    def find_uploads(self, pattern: str) -> list[FileVersion]:
        return self.session.host.find_uploads(pattern)

    def copy_upload(self, version: FileVersion, path: Path) -> None:
        self.session.host.copy_upload(version, path)

    def warn(self, code: str, message: str, doubt: bool | None = None) -> None:
        self.session.warn(code, f"{self.node.id}: " + message, doubt)

    def log(self, line: str) -> None:
        self.session.log(f"{self.node.id}: {line}")

    def log_sql(self, sql: str) -> None:
        # The web app looks for this mark, so it is the same in every language.
        self.session.log(f"[SQL] {self.node.id}: {sql.strip()}")
