"""How a tenant stands: its open problems, and each table, schedule and agent."""

from datetime import datetime
from typing import Literal

from pydantic import computed_field

from comporta.api.copies import CopyState
from comporta.model.contexts import Window
from comporta.model.marks import Marked, Remedy
from comporta.model.values import Value

ProblemCode = Literal[
    "no-server",
    "disk-low",
    "agent-offline",
    "schedule-late",
    "firing-stuck",
    "poll-failing",
    "schedule-empty",
    "load-failed",
    "not-started",
    "skipped",
    "wrong-rows",
    "repair-failed",
    "reconcile-failed",
    "sweep-failed",
    "sweep-refused",
    "half-changed",
    "doubt",
    "history-missing",
    "table-stale",
    "table-behind",
    "copy-failed",
    "copy-held",
    "alerts-unsent",
    "verify-failed",
    "notice",
]
"""Those that may cause others come first."""


class Subject(Value):
    kind: Literal["flow", "table", "schedule", "agent"]
    id: int
    nome: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ref(self) -> str:
        return f"{self.kind}:{self.id}"


class HealthProblem(Marked):
    code: ProblemCode
    needs_person: bool
    """If not, it is only worth knowing."""
    subjects: list[Subject] = []
    """What it is about, and then that one's tables and schedules."""
    summary: str
    """A few words, which quote no row."""
    detail: str = ""
    warnings: list[str] = []
    """The codes of the doubts that stopped the run, or of its notices."""
    days: list[Window] = []
    """Of a window: those that are still owed."""
    since: datetime | None = None
    job_id: int | None = None
    """The last run that had it."""
    remedy: Remedy


class TableHealth(Value):
    table_id: int
    nome: str
    freshness: Literal["stale", "behind", "not-loaded", "unscheduled", "fresh"]
    stale_since: datetime | None = None
    """Of one that is stale or behind."""
    loaded_when: datetime | None
    proved_when: datetime | None
    """When its rows last equalled the source."""
    problems: list[ProblemCode] = []
    doubts: list[str] = []
    """The codes of those that are open."""
    accepted_doubts: list[str] = []
    """Of those that its last runs accepted."""
    copies: list[CopyState] = []
    rows: int | None
    live_bytes: int | None
    retained_bytes: int | None
    """These three are None for a viewer who may not see every row."""


class ScheduleHealth(Value):
    id: int
    nome: str
    status: Literal["ok", "failed", "late", "paused"]
    """It is failed while one of its flows, or its poll, is not mended."""
    next_when: datetime | None


class AgentStanding(Value):
    id: int
    nome: str
    online: bool
    needed: bool
    """An active schedule or a copy uses it, or jobs wait for it."""


class Disk(Value):
    free_bytes: int
    total_bytes: int


class Health(Value):
    tenant_id: int
    nome: str
    timezone: str
    at: datetime
    problems: list[HealthProblem]
    """Those that need a person come first."""
    tables: list[TableHealth]
    schedules: list[ScheduleHealth]
    agents: list[AgentStanding]
    server_running: bool
    disk: Disk | None
    """That holds the server's folder. A viewer is not told."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs_person(self) -> bool:
        return any(each.needs_person for each in self.problems)
