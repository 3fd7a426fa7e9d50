"""What a plug-in's node kind provides, and what it may use. All of it is public, and so is a promise."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar
from zoneinfo import ZoneInfo

from comporta.columnar.stream import Stream
from comporta.model.shape import Shape

Options = TypeVar("Options", bound=Shape)


class Input(Protocol):
    """One of the nodes that feed a node."""

    @property
    def id(self) -> str:
        """Its `internalId`."""

    def open(self) -> Stream:
        """Start it, once. Read one input to its end before opening the next, and no database is left waiting."""


class NodeContext(Protocol):
    """What a node knows of its run, and how it reports to it."""

    @property
    def zone(self) -> ZoneInfo:
        """The tenant's time zone."""

    @property
    def home(self) -> Path:
        """The folder where relative paths start."""

    @property
    def scratch(self) -> Path:
        """A local folder that the run's nodes share, and that is removed after the run."""

    @property
    def limit(self) -> int | None:
        """In a preview, how many rows are wanted of the node, which may then skip the rest. None otherwise."""

    def check_cancelled(self) -> None:
        """Raise if the run was cancelled. That is checked between batches; call this during longer work."""

    def hide(self, *secrets: str | None) -> None:
        """Mask these texts in the run's log, warnings and errors from now on."""

    def log(self, line: str) -> None:
        """Add a line to the run's log."""

    def warn(self, code: str, message: str, doubt: bool | None = None) -> None:
        """End the run with the status `warning` or, for a doubt, stop it, unless the flow accepts `code`.

        A code of your own is a doubt only if you say so.
        """


@dataclass(frozen=True)
class NodeKind(Generic[Options]):
    """A kind of node. A package adds one with an entry point in the group `comporta.nodes`."""

    name: str
    """What a flow writes in a node's `kind`."""
    summary: str
    """One sentence, for the scaffold and the editor."""
    options: type[Options]
    """The one source of the node's validation, JSON Schema, scaffold and form."""
    run: Callable[[Options, Sequence[Input], NodeContext], AbstractContextManager[Stream]]
    """Gives the node's rows, as a context that is left when they end, fail or are abandoned.

    The variables in its options have been put in. A `ComportaError` fails the run in its own words.
    """
    _: KW_ONLY
    min_inputs: int = 0
    """The fewest inputs that it takes."""
    max_inputs: int | None = 0
    """The most; None is no limit. A kind that takes none is an extractor: its column names are upper-cased."""
