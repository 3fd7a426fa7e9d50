"""What the built-in node kinds have beyond a plug-in's. It may change in any release."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from comporta.api.files import Column
from comporta.api.host import TableRead
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.variables import Landing, Rendering
from comporta.nodes.database_query import DatabaseQuery
from comporta.nodes.kind import Input, NodeContext, NodeKind, Options
from comporta.sources.source import C


class FullContext(NodeContext, Protocol):
    @property
    def runtime(self) -> Runtime: ...

    @property
    def cache(self) -> Path:
        """A local folder that outlives the run. Whatever is in it may be deleted at any time."""

    @property
    def rendering(self) -> Rendering:
        """The variables that reach the node, for one whose landings leave its options as written."""

    @property
    def environment(self) -> dict[str, str]:
        """For a child process: this one's, less Comporta's settings and passwords."""

    @property
    def known_columns(self) -> list[Column]:
        """For an extractor that `infers`: those of its last load, whose types it should keep where it can."""

    def configure(self, variables: Mapping[str, Any]) -> None:
        """Set variables for other nodes. For a kind that `configures`, before it gives its stream."""

    def service(self, credential: str, type: str, config: type[C]) -> tuple[C, str | None]:
        """The config of a credential that is no database's, and its password, which is masked from then on."""

    def hide_in_rows(self, *tokens: str | None) -> None:
        """As `hide`, and in a preview's rows too."""

    def admit(self, url: str) -> None:
        """Raises unless the secrets that were typed for the node may be sent there."""

    def read(self, query: DatabaseQuery) -> AbstractContextManager[Stream]:
        """Rows of a split query that went straight to the node's sinks are not in the stream."""

    def read_table(self, read: TableRead) -> AbstractContextManager[Stream]: ...

    def stage(self, stream: Stream) -> Stream:
        """Hand the rows to the node's table. A preview gets them back instead; a load gets back none."""

    def log_sql(self, sql: str) -> None:
        """A query as it is sent, which the web app shows apart."""


@dataclass(frozen=True, kw_only=True)
class FullKind(NodeKind[Options]):
    run: Callable[[Options, Sequence[Input], FullContext], AbstractContextManager[Stream]] = field(kw_only=False)  # type: ignore[assignment]
    landings: Mapping[str, Landing] = field(default_factory=dict)
    """How variables enter each option, by its key. They enter the others as plain text."""
    source: str | None = None
    """The type of credential that its `Credential` option must name."""
    upper_case: bool = False
    """It is an extractor though it may take an input."""
    configures: bool = False
    """It sets variables, so it runs before the nodes that they reach."""
    infers: bool = False
    """It tells types from its rows. What it cannot tell, as a null type or no column, its last run supplies."""
    any_columns: bool = False
    """It takes an input that has no rows and whose columns are not known."""

    @property
    def extractor(self) -> bool:
        return self.upper_case or self.max_inputs == 0


def in_full(kind: NodeKind[Options]) -> FullKind[Options]:
    return FullKind(
        kind.name, kind.summary, kind.options, kind.run, min_inputs=kind.min_inputs, max_inputs=kind.max_inputs
    )
