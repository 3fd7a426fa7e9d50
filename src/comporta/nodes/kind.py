"""What a node module provides, and what it may use."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from comporta.api.files import Column
from comporta.api.host import Login, TableRead
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.model.shape import Shape
from comporta.model.variables import Landing, Rendering
from comporta.sources.source import Connection

Options = TypeVar("Options", bound=Shape)


class Input(Protocol):
    @property
    def id(self) -> str:
        """The `internalId` of the node that feeds it."""

    def open(self) -> Stream:
        """Starts that node. Read one input to its end before opening the next, and no source is left waiting."""


@dataclass(frozen=True)
class SplitQuery:
    """A database's query, to be read in ranges of a column."""

    credential: str = field(repr=False)
    source: str
    sql: str = field(repr=False)
    timeout: float | None
    column: str
    slices: int | None
    label: tuple[str, str] | None
    """The name and the text of one more column."""
    alone: bool
    """Its rows are all that the node gives."""


class NodeContext(Protocol):
    @property
    def bench(self) -> Workbench: ...

    @property
    def limit(self) -> int | None:
        """In a preview, no more rows than this are wanted of the node."""

    @property
    def home(self) -> Path:
        """Where relative paths start."""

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

    def login(self, credential: str, type: str) -> Login:
        """A credential of that type, with its password, which is masked from then on."""

    def hide(self, *secrets: str | None) -> None:
        """Mask these in the run's log, warnings and errors."""

    def connect(self, credential: str, source: str, timeout: float | None) -> AbstractContextManager[Connection]: ...

    def split(self, query: SplitQuery) -> Stream | None:
        """None if it is to be read in one piece. Rows that went straight to the node's sinks are not in the stream."""

    def read_table(self, read: TableRead) -> AbstractContextManager[Stream]: ...

    def stage(self, stream: Stream) -> Stream:
        """Hand the rows to the node's table. A preview gets them back instead; a load gets back none."""

    def warn(self, code: str, message: str) -> None: ...

    def log(self, line: str) -> None: ...

    def log_sql(self, sql: str) -> None:
        """A query as it is sent, which the web app shows apart."""


@dataclass(frozen=True)
class NodeKind(Generic[Options]):
    name: str
    summary: str
    options: type[Options]
    """The one source of the node's validation, JSON Schema and scaffold."""
    run: Callable[[Options, Sequence[Input], NodeContext], AbstractContextManager[Stream]]
    """The context is left when the stream ends, fails or is abandoned."""
    min_inputs: int = 0
    max_inputs: int | None = 0
    """An extractor takes none, and its column names are upper-cased."""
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
