from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.project import ZONE


class Clock:
    """The time at which runs in this process take themselves to start."""

    def __init__(self):
        self.offset = timedelta()

    def set(self, text):
        self.offset = datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(ZONE)) - datetime.now(UTC)

    def now(self, zone):
        return (datetime.now(UTC) + self.offset).astimezone(zone)

    @property
    def today(self):
        return self.now(ZoneInfo(ZONE)).date()


@pytest.fixture
def clock(monkeypatch):
    moved = Clock()
    for module in ("tenant.runs.run", "engine.jobs"):
        monkeypatch.setattr(f"comporta.{module}.datetime", moved)
    return moved
