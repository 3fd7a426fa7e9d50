"""Instants on the tenant's wall clock, and back. Zones are worked out here, as Arrow has no zone data on Windows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME

# Times are counts of microseconds since the epoch.
Times = Any
_TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = (datetime.min - _EPOCH) // _TICK, (datetime.max - _EPOCH) // _TICK
_DAY = timedelta(days=1) // _TICK
_LONGEST_CHANGE = timedelta(hours=3) // _TICK


@dataclass(frozen=True)
class Clock:
    """Gives back exactly the instants that it was made for, even those that the wall clock cannot tell apart."""

    zone: tzinfo
    odd_instants: pa.Array
    odd_walls: pa.Array

    @classmethod
    def of(cls, zone: tzinfo, columns: Iterable[pa.Array]) -> "Clock":
        """Where clocks go back, or past the years 1 to 9999, instants may share a reading. Each takes a free one."""
        found = [_doubtful(zone, _numbers(column.drop_null())) for column in columns]
        instants = np.unique(np.concatenate([np.empty(0, np.int64), *found]))
        readings = _walls(zone, instants).tolist()
        read, taken = set(readings), set[int]()
        walls = []
        for reading in readings:
            wall, step = reading, -1 if reading % _DAY > _DAY - 1_000_000 else 1
            while wall in taken or (wall != reading and wall in read):
                wall += step
            taken.add(wall)
            walls.append(wall)
        return cls(zone, pa.array(instants, INSTANT), pa.array(walls, WALL_TIME))

    def wall(self, instants: pa.Array) -> pa.Array:
        walls = _like(instants, _walls(self.zone, _numbers(instants)), WALL_TIME)
        return pc.coalesce(self.odd_walls.take(pc.index_in(instants, self.odd_instants)), walls)

    def instants(self, walls: pa.Array) -> pa.Array:
        numbers = _numbers(walls)
        instants = _like(walls, numbers - _offsets(partial(_offset_on_wall, self.zone), numbers), INSTANT)
        return pc.coalesce(self.odd_instants.take(pc.index_in(walls, self.odd_walls)), instants)


def _numbers(times: pa.Array) -> Times:
    return times.cast(pa.int64()).fill_null(0).to_numpy()


def _like(times: pa.Array, numbers: Times, type: pa.DataType) -> pa.Array:
    return pa.array(numbers, type, mask=np.asarray(times.is_null()))


def _walls(zone: tzinfo, instants: Times) -> Times:
    return np.clip(instants + _offsets(partial(_offset_at, zone), instants), _FIRST, _LAST)


def _doubtful(zone: tzinfo, instants: Times) -> Times:
    before, after = (_offsets(partial(_offset_at, zone), instants + sign * _LONGEST_CHANGE) for sign in (-1, 1))
    return instants[(before > after) | (instants < _FIRST + _DAY) | (instants > _LAST - _DAY)]


def _offset_at(zone: tzinfo, instant: datetime) -> timedelta:
    return instant.replace(tzinfo=UTC).astimezone(zone).utcoffset() or timedelta()


def _offset_on_wall(zone: tzinfo, wall: datetime) -> timedelta:
    """A wall time's offset. Where a clock change makes it two instants or none, the later's, as databases take."""
    return min(zone.utcoffset(wall.replace(fold=fold)) or timedelta() for fold in (0, 1))


def _offsets(rule: Callable[[datetime], timedelta], times: Times) -> Times:
    """The rule is asked about each day's edges, and about single times only on a day when the clock changes."""

    def asked(points: Times) -> Times:
        inside = np.clip(points, _FIRST + 2 * _DAY, _LAST - 2 * _DAY).tolist()
        return np.array([rule(_EPOCH + point * _TICK) // _TICK for point in inside], np.int64)

    encoded = pa.array(times // _DAY).dictionary_encode()
    days, places = encoded.dictionary.to_numpy() * _DAY, encoded.indices.to_numpy()
    starts = asked(days)
    offsets, changing = starts[places], (starts != asked(days + _DAY))[places]
    offsets[changing] = asked(times[changing])
    return offsets
