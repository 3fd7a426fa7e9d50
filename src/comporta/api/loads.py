"""What an editor is told of load pairs: which a flow may take, and what each does to sample rows."""

from datetime import date
from typing import Literal

from comporta.model.contexts import Window
from comporta.model.loads import LoadType, WriteMode
from comporta.model.marks import Marked
from comporta.model.values import Value


class LoadPair(Marked):
    load_type: LoadType
    mode: WriteMode
    default: bool
    """A flow of this load type takes it, for one of its tables at least, when it has no `write_mode`."""
    refusal: str | None


class LoadChoices(Value):
    pairs: list[LoadPair]
    sweepable: list[LoadType]
    """The load types under which these tables may be swept."""


class SampleRow(Value):
    id: int
    issued: date
    """The window column."""
    modified: date
    """The cursor column."""
    amount: int


class SourceRow(SampleRow):
    story: Literal["same", "changed", "deleted", "new"]
    reached: bool
    """It is inside the window, or beyond the cursor. A Total run reaches every row."""


class ResultRow(SampleRow):
    fate: Literal["kept", "rewritten", "updated", "inserted", "removed", "swept", "absent"]
    fault: Literal["outdated", "duplicate", "extra", "missing"] | None
    """How the table differs from the source here."""


class Simulation(Value):
    loaded_on: date
    run_on: date
    window: Window
    cursor: date
    source: list[SourceRow]
    before: list[SampleRow]
    after: list[ResultRow] | None
    """With the rows that left or never came. None for a pair that cannot run at all."""


class Undoable(Value):
    job_id: int
    """The run that an undo would take back."""
