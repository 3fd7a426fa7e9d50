"""The bodies of requests and replies that only the network needs."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from comporta.api.jobs import Counting
from comporta.api.problems import Problem
from comporta.api.requests import Asked
from comporta.api.resources import Change
from comporta.api.runs import Progress
from comporta.model.refs import FOLDERS, MAX_ID, VARIABLES
from comporta.model.values import Map, Value

PREFIX = "/api/v1"
EVENTS = "application/x-ndjson"
"""Asked for with Accept, it makes a long call answer in Events, one a line."""
ARROW = "application/vnd.apache.arrow.stream"
MOST_ROWS = 100_000
"""In one JSON reply."""
MOST_LISTED = 1000
Limit = Annotated[int, Field(ge=1, le=10**9)]
RunId = Annotated[int, Field(ge=1, le=2**62)]


def _is_sound(change: Change) -> Change:
    kind, id = change.ref
    if change.ref != VARIABLES and (kind not in FOLDERS or kind == VARIABLES.kind or not 1 <= id <= MAX_ID):
        raise ValueError("ref must be a kind of resource and an id")
    return change


class Event(Value):
    """The last has the result or the problem. An empty one keeps the connection open."""

    progress: Progress | None = None
    result: Any = None
    problem: Problem | None = None


class Described(Value):
    payload: Map


class LastId(Value):
    id: int


class Creation(Asked):
    body: Map
    above: int = Field(0, ge=0, le=MAX_ID)
    """The new id is greater than this."""
    accept: list[str] = []


class Changes(Asked):
    changes: list[Annotated[Change, AfterValidator(_is_sound)]]
    dry_run: bool = False
    accept: list[str] = []
    """`breaks-flows` or `moves-flows`, to confirm a change that does so."""


class EditedFlow(Asked):
    body: Map | None = None
    """By default, the flow as it was saved."""


class Cancelling(Asked):
    job_id: RunId | None = None


class Truncated(Value):
    deleted: int


class TableQuery(Asked):
    sql: str
    limit: Limit | None = None
    as_of: RunId | None = None


class SourceQuery(Asked):
    sql: str
    limit: Limit = 100


class Done(Value):
    done: bool = True


class Inspecting(Asked):
    list_tables: bool = False
    counting: Counting | None = None
