"""How each copy of a table stands, by the catalog alone."""

from typing import Any, Literal

from comporta.api.copies import CopyState
from comporta.catalog.copies import CopyRecord, CopyRecords
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.copies.places import Place, is_held, places_of
from comporta.tenant.state import TenantState
from comporta.tenant.tables.rules import own_rules


def records_of(tenant: TenantState) -> CopyRecords:
    return CopyRecords(tenant.catalog.database, tenant.catalog.tenant)


def is_behind(place: Place, record: CopyRecord, version: int | None) -> bool:
    """Whether the copy may lack something of the table at this version. None is a table that was never loaded."""
    if version is None:
        return False
    reached = record.address == place.address and record.version is not None and record.version >= version
    return not reached or record.is_owed_whole or bool(record.failures)


def copy_states(tenant: TenantState, id: int) -> list[CopyState]:
    if not (places := places_of(tenant, id)):
        return []
    records, version = records_of(tenant).of(id), records_of(tenant).table_version(id)
    # A database's error may quote a row.
    is_told = own_rules(tenant, id) is None
    states = []
    for place in places:
        record = records.get(place.name, CopyRecord())
        status: Literal["current", "behind", "failed", "held"]
        status, problem = "behind" if is_behind(place, record, version) else "current", record.problem
        if is_held(tenant, place):
            status, problem = "held", str(held(place))
        elif record.failures:
            status = "failed"
        known = record.model_dump(by_alias=False, include={"delivered_when", "failing_since", "next_try_when"})
        told: dict[str, Any] = {"problem": problem, "version": record.version} if is_told else {}
        states.append(CopyState(name=place.name, status=status, **known, **told))
    return states


def held(place: Place) -> NotAllowedError:
    return NotAllowedError(
        _("access rules cover the table's rows, and no admin has allowed this copy of them."),
        advise(
            _(
                "An admin allows it with: comporta table deliver table:{id} --copy {name} --approve",
                id=place.table_id,
                name=place.name,
            ),
            _("An admin must allow it."),
            "deliver",
            ("table", place.table_id),
        ),
    )
