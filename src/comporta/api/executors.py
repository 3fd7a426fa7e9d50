"""Where the slices of a job run: on threads, or as tasks of a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from comporta.api.cancellation import Cancellation

T = TypeVar("T")
R = TypeVar("R")
ExecutorName = Literal["threads", "ray"]


@dataclass(frozen=True)
class SliceContext:
    """A slice's scratch folder, cancellation and progress, on the machine that it runs on."""

    scratch: Path
    cancellation: Cancellation
    progress: Callable[[int], None]
    """Takes the rows that the slice has read so far."""


class Executor(Protocol):
    @property
    def remote(self) -> bool:
        """The work runs on other machines, which see the job's staging folder and none of its local files."""

    def most_at_once(self) -> int:
        """How many slices it can usefully run side by side."""

    def map(
        self, work: Callable[[T, SliceContext], R], items: Sequence[T], at_once: int, context: SliceContext
    ) -> list[R]:
        """The results, in order. The first error stops the others and is raised. `context` is told the sum of the rows.

        `work`, the items, the results and the errors can be pickled. An item may be worked on twice.
        """
