"""Brings a table's copies up to date. The table is not held meanwhile, and each copy takes one delivery at a time."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from comporta.api.copies import Delivered
from comporta.api.jobs import CopyAction, CopyJob, CopyResult
from comporta.catalog.copies import CopyRecord
from comporta.catalog.leases import Holder
from comporta.columnar.runtime import Runtime
from comporta.engine.session import without_secrets
from comporta.model.errors import CancelledError, NotFoundError, RefusedError, shortened
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.model.values import digest
from comporta.tenant.agents.health import standings
from comporta.tenant.copies.places import Place, is_held, places_of
from comporta.tenant.copies.rows import difference
from comporta.tenant.copies.states import held, is_behind, records_of
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.read import perform
from comporta.tenant.secrets.stored import masks_for, stored_login
from comporta.tenant.state import TenantState
from comporta.warehouse.snapshot import Snapshot

_FIRST_WAIT, _GROWTH, _LONGEST_WAIT = 5, 4, 3600
"""Seconds before a server tries again."""


def deliver_copies(
    tenant: TenantState, id: int, holder: Holder, replace: bool = False, log: Callable[[str], None] = lambda _line: None
) -> list[Delivered]:
    """Brings all the table's copies up to date, or replaces them. One that was not reached has a `problem`.

    The caller does not hold the table.
    """
    if replace:
        owe_whole(tenant, id)
    return [Delivery(tenant, holder, place, log).deliver() for place in places_of(tenant, id)]


def owe_whole(tenant: TenantState, id: int, name: str | None = None) -> None:
    """Makes the next delivery to each copy, or to that one, replace all its rows."""
    records = records_of(tenant)
    for each in [name] if name else {*records.of(id), *(place.name for place in places_of(tenant, id))}:
        records.change(
            id, each, lambda old: {"wholes_asked": old.wholes_asked + 1, "problem": None, "next_try_when": None}
        )


def former_copies(tenant: TenantState, id: int) -> list[str]:
    """The names of the copies that were given rows, and that the table no longer lists."""
    listed = {place.name for place in places_of(tenant, id)}
    return sorted(name for name, each in records_of(tenant).of(id).items() if each.address and name not in listed)


@dataclass(frozen=True)
class Delivery:
    """One piece of work on one copy."""

    tenant: TenantState
    holder: Holder
    place: Place
    log: Callable[[str], None] = lambda _line: None

    @property
    def lease(self) -> str:
        return f"copy {self.place.name} of table:{self.place.table_id}"

    @property
    def record(self) -> CopyRecord:
        return records_of(self.tenant).of(self.place.table_id).get(self.place.name, CopyRecord())

    def deliver(self, look: bool = False) -> Delivered:
        """With `look`, it connects even to a copy that is known to be current. Only a cancel raises."""
        with self.holder.hold([self.lease], self._waiting):
            try:
                result = self._send(look)
            except CancelledError:
                raise
            except Exception as error:
                return Delivered(name=self.place.name, problem=self._note_failure(self.worded(error)))
        facts = {"name": self.place.name, "removed": number(result.removed), "added": number(result.added)}
        if result.sent == "whole":
            self.log(_("Delivered the whole table to {name}; rows: {added}.", **facts))
        elif result.sent == "difference":
            self.log(_("Delivered to {name}; rows removed: {removed}, added: {added}.", **facts))
        return Delivered(name=self.place.name, sent=result.sent, removed=result.removed, added=result.added)

    def _send(self, look: bool) -> CopyResult:
        # The record first: a whole that is asked for later may be for a later version.
        record = self.record
        now = self.tenant.snapshot(self.place.table_id)
        if now.version is None or not now.rows.data_columns:
            return CopyResult()
        place, identity = self.place, self._identity(now)
        known = (record.address, record.identity) == (place.address, identity) and not record.is_owed_whole
        if known and not (look or record.failures) and self._has_same_rows(record, now):
            if is_behind(place, record, now.version):
                self._note(version=now.version)
            return CopyResult()
        result = self.run("repair" if record.is_owed_whole else "deliver", now)
        self._note(
            **CopyRecord(
                address=place.address,
                identity=identity,
                version=now.version,
                delivered_when=record.delivered_when if result.sent == "nothing" else datetime.now(UTC),
                wholes_sent=record.wholes_asked,
            ).model_dump(by_alias=False, exclude={"wholes_asked"})
        )
        return result

    def _has_same_rows(self, record: CopyRecord, now: Snapshot) -> bool:
        """Whether no row has changed since the version that the copy has, as after a compaction."""
        assert record.version is not None
        assert now.version is not None
        if record.version >= now.version:
            return record.version == now.version
        runtime = Runtime(self.tenant.catalog.zone, self.holder.scratch, self.holder.cancellation)
        with suppress(NotFoundError):
            return not any(difference(now, record.version, now.version, runtime))
        return False

    def _identity(self, now: Snapshot) -> str:
        """Names the line of versions. It changes with a restore too, which gives old numbers to new versions."""
        assert now.delta
        catalog = self.tenant.catalog
        return digest([now.delta.metadata().id, catalog.site.identity_of(catalog.tenant), self.place.copy.type])

    def run(self, action: CopyAction, now: Snapshot) -> CopyResult:
        """Runs a job on the copy's agent. The caller holds the copy's lease."""
        tenant, place, resources = self.tenant, self.place, self.tenant.resources()
        self._require_allowed()
        assert now.version is not None
        job = CopyJob(
            timezone=tenant.catalog.zone.key,
            action=action,
            **place.copy.model_dump(include={"credential", "table", "path", "type"}),
            table_id=place.table_id,
            owner=f"site {tenant.catalog.site.id}, tenant {tenant.catalog.tenant}, table:{place.table_id}",
            identity=self._identity(now),
            table_version=now.version,
            key=place.key,
        )
        result = perform(job, EmbeddedHost(tenant, resources, self.holder, place.agent, self.log), CopyResult)
        for warning in result.warnings:
            self.log(f"{place.name}: {warning.message}")
        return result

    def _require_allowed(self) -> None:
        tenant, place = self.tenant, self.place
        if place not in places_of(tenant, place.table_id):
            raise RefusedError(_("the copy or its credential changed meanwhile."), _("Try again."))
        if is_held(tenant, place):
            raise held(place)
        if place.copy.credential:
            # An unknown key is told here, in the same words on any agent.
            stored_login(tenant, tenant.resources(), place.copy.credential)
        warehouses = (
            f"{each.warehouse.rstrip('/')}/" for each in tenant.catalog.site.tenants().values() if each.warehouse
        )
        if (place.copy.path or "").strip().startswith(tuple(warehouses)):
            raise RefusedError(
                _("{path} is among the site's own files.", path=place.copy.path), _("Choose another path.")
            )
        if not tenant.serving and (found := standings(tenant, [place.agent])[0]).processes and not found.built_in:
            # A host name or a path may mean another place where its agent is.
            facts = {"agent": found.name, "host": found.processes[-1].report.host}
            raise RefusedError(
                _("the copy is written by {agent} on {host}, which only a server reaches.", **facts),
                advise(_("Use --server URL."), _("Try again once the server runs its agents.")),
            )

    def worded(self, error: Exception) -> str:
        logging.getLogger("comporta").debug("%s failed", self.lease, exc_info=error)
        masks = masks_for(self.tenant, self.tenant.resources(), self.place.agent)
        return shortened(str(without_secrets(error, masks.text)))

    def _note_failure(self, problem: str) -> str:
        now = datetime.now(UTC)

        def failed(old: CopyRecord) -> dict[str, Any]:
            wait = timedelta(seconds=min(_FIRST_WAIT * _GROWTH ** min(old.failures, 9), _LONGEST_WAIT))
            times = {"failing_since": old.failing_since or now, "next_try_when": now + wait}
            return {"failures": old.failures + 1, "problem": problem, **times}

        records_of(self.tenant).change(self.place.table_id, self.place.name, failed)
        return problem

    def _note(self, **values: Any) -> None:
        records_of(self.tenant).change(self.place.table_id, self.place.name, lambda _old: values)

    def _waiting(self, lease: str) -> None:
        self.log(_("Waiting for {lease}, which other work holds.", lease=lease))
