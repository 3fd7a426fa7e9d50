"""What one piece of work has on its machine: a time zone, a scratch folder and a way to be stopped."""

from __future__ import annotations

import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from comporta.api.cancellation import Cancellation
from comporta.columnar.stream import Stream
from comporta.sandbox.reach import Reach

if TYPE_CHECKING:
    from comporta.columnar.duck import Duck
    from comporta.columnar.spool import Spool


@dataclass(frozen=True)
class Runtime:
    zone: ZoneInfo
    scratch: Path
    cancellation: Cancellation
    reach: Reach | None = None
    """The files that a job on an agent may use. None is all that the user may."""
    served: str | None = None
    """On a server, the folder or S3 URI of the tenant's tables. Users' SQL then runs in workers that read only it."""

    def duckdb(self, file: Path | None = None) -> AbstractContextManager[Duck]:
        from comporta.columnar.duck import duck_session

        return duck_session(self.zone.key, self.scratch / uuid.uuid4().hex, self.cancellation, file)

    def spool(self, stream: Stream) -> Spool:
        from comporta.columnar.spool import Spool

        return Spool.write(stream, self.scratch / f"{uuid.uuid4().hex}.parquet")
