"""Leases: first come, first served, and free at once when their holder's process is gone."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from comporta.api.cancellation import Cancellation
from comporta.catalog.database import CatalogError
from comporta.catalog.schema.core import leases
from comporta.catalog.site import Site
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.refs import Ref

RESOURCES = "resources"
"""The lease on changing any resource."""
CONNECTION = "connection:"
"""This prefix and a credential's key name the lease on one of that credential's connections."""

_WAIT_SECONDS, _LONGEST_WAIT = 0.05, 1.0
# Building a statement costs more than running it, and each run takes several leases.
_TAKE = leases.insert().returning(leases.c.ticket)
_RETURN = leases.delete().where(leases.c.ticket == sa.bindparam("own"))
_AHEAD = (
    sa.select(leases.c.ticket, leases.c.holder)
    .where(leases.c.tenant_id == sa.bindparam("tenant"), leases.c.name == sa.bindparam("lease"))
    .where(leases.c.ticket < sa.bindparam("own"))
    # Only the first ones, so that a long queue does not spend its time asking who is alive.
    .order_by(leases.c.ticket)
    .limit(sa.bindparam("room"))
)
_COUNT_AHEAD = _AHEAD.with_only_columns(sa.func.count()).order_by(None).limit(None)
_OF_HOLDER = leases.c.holder == sa.bindparam("own")
_TICKET = sa.select(sa.func.min(leases.c.ticket)).where(_OF_HOLDER, leases.c.name == sa.bindparam("lease"))
_LEAVE = leases.delete().where(_OF_HOLDER, leases.c.name == sa.bindparam("lease"))
_LEAVE_ALL = leases.delete().where(_OF_HOLDER, leases.c.name.startswith(sa.bindparam("prefix")))


def join_line(connection: sa.Connection, tenant: int, holder: str, name: str) -> int:
    """Queues the holder for a lease without waiting, and returns its ticket, for `Leases.is_behind`."""
    ticket: int | None = connection.scalar(_TICKET, {"own": holder, "lease": name})
    return ticket or connection.execute(_TAKE, {"tenant_id": tenant, "name": name, "holder": holder}).scalar_one()


def leave_line(connection: sa.Connection, holder: str, name: str) -> None:
    connection.execute(_LEAVE, {"own": holder, "lease": name})


def leave_lines(connection: sa.Connection, holder: str, prefix: str) -> None:
    connection.execute(_LEAVE_ALL, {"own": holder, "prefix": prefix})


@dataclass(frozen=True)
class Leases:
    site: Site
    tenant: int

    @contextmanager
    def holder(self, cancellation: Cancellation) -> Iterator["Holder"]:
        name = f"{self.tenant}-{uuid.uuid4().hex}"
        self.site.work.mkdir(exist_ok=True)
        self.site.own_holders.add(name)
        try:
            with self.site.presence.shown(name):
                (self.site.work / name).mkdir()
                yield Holder(self, name, cancellation)
        finally:
            self._forget(name)
            self.site.own_holders.discard(name)

    def is_alive(self, name: str) -> bool:
        return name in self.site.own_holders or self.site.presence.is_shown(name)

    def is_behind(self, holder: str, name: str, ticket: int, room: int) -> bool:
        """Whether the ticket must still wait. Tickets of dead holders that are ahead of it are removed."""
        place = {"tenant": self.tenant, "lease": name, "own": ticket, "room": room}
        while True:
            ahead = self.site.database.rows(_AHEAD, place)
            if len(ahead) < room:
                return False
            dead = [earlier for earlier, other in ahead if other == holder or not self.is_alive(other)]
            if not dead:
                return True
            self.site.database.change(_RETURN, [{"own": earlier} for earlier in dead], durable=False)

    def keep_spare(self, holder: str, name: str, room: int, wanted: int) -> int:
        """Leaves a holder with up to `wanted` tickets beyond its first, taking only places that nobody waits for."""
        line = sa.select(leases.c.ticket, leases.c.holder).order_by(leases.c.ticket)
        line = line.where(leases.c.tenant_id == self.tenant, leases.c.name == name)
        ahead = self.site.database.rows(line.limit(room)) if wanted else []
        dead = {other for _ticket, other in ahead if not self.is_alive(other)}
        with self.site.database.write(durable=False) as connection:
            tickets = connection.execute(line).all()
            own = [ticket for ticket, other in tickets if other == holder]
            stale = [ticket for ticket, other in tickets if other in dead and other != holder]
            free = max(room - len(tickets) + len(stale), 0)
            kept = min(wanted, len(own) - 1 + free) if own else 0
            for ticket in [*stale, *own[kept + 1 :]]:
                connection.execute(_RETURN, {"own": ticket})
            for _more in range(kept - len(own[1:])):
                connection.execute(_TAKE, {"tenant_id": self.tenant, "name": name, "holder": holder})
        return kept

    def clear_dead(self) -> list[str]:
        """Removes the scratch folders of holders that are gone, and returns their names."""
        names = [path.name for path in self.site.work.glob(f"{self.tenant}-*") if path.is_dir()]
        dead = [name for name in names if not self.is_alive(name)]
        for name in dead:
            self._forget(name)
        return dead

    def _forget(self, name: str) -> None:
        shutil.rmtree(self.site.work / name, ignore_errors=True)
        self.site.presence.forget(name)


@dataclass(frozen=True)
class Holder:
    """A piece of work that holds leases. To avoid deadlock it takes flows, RESOURCES, tables, then connections."""

    leases: Leases
    name: str
    cancellation: Cancellation
    held: set[str] = field(default_factory=set)

    @property
    def scratch(self) -> Path:
        return self.leases.site.work / self.name

    def confirm(self) -> None:
        """Raises if the connection to the catalog was cut, since others may then have taken this holder's leases."""
        if not self.leases.site.presence.is_shown_to_all(self.name):
            raise CatalogError(_("the connection to the catalog was lost, and with it the run's leases."))

    @contextmanager
    def hold(
        self, names: Iterable[Ref | str], waiting: Callable[[str], None] = lambda _name: None, room: int = 1
    ) -> Iterator[None]:
        """Waits for the leases and holds them. `waiting` is told of each busy one; `room` is how many may share one."""
        with ExitStack() as stack:
            for name in sorted(set(map(str, names)) - self.held):
                stack.enter_context(self._one(name, waiting, room))
            yield

    @contextmanager
    def spare(self, name: str, room: int, wanted: int) -> Iterator[int]:
        """Takes more places in a lease that it holds, but only those free now, since waiting could deadlock."""
        try:
            yield self.leases.keep_spare(self.name, name, room, wanted)
        finally:
            with suppress(ComportaError):
                self.leases.keep_spare(self.name, name, room, 0)

    def _pause(self, place: dict[str, Any]) -> float:
        """Seconds to sleep before looking again: more for those far back, so that a long queue stays cheap."""
        turns: int = self.leases.site.database.value(_COUNT_AHEAD, place) // place["room"]
        return min(_WAIT_SECONDS * max(turns / 2, 1), _LONGEST_WAIT)

    @contextmanager
    def _one(self, name: str, waiting: Callable[[str], None], room: int) -> Iterator[None]:
        database, tenant = self.leases.site.database, self.leases.tenant
        with database.write(durable=False) as connection:
            ticket = connection.execute(_TAKE, {"tenant_id": tenant, "name": name, "holder": self.name}).scalar_one()
            place = {"tenant": tenant, "lease": name, "own": ticket, "room": room}
            crowded = len(connection.execute(_AHEAD, place).all()) == room
        try:
            if crowded and self.leases.is_behind(self.name, name, ticket, room):
                waiting(name)
                while self.leases.is_behind(self.name, name, ticket, room):
                    self.cancellation.sleep(self._pause(place))
            self.held.add(name)
            yield
        finally:
            self.held.discard(name)
            # A ticket left behind, as on a full disk, ends with its holder.
            with suppress(ComportaError), database.write(durable=False) as connection:
                connection.execute(_RETURN, {"own": ticket})
