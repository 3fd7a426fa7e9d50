"""Delivery after a commit. The rows are in the table by then, so whatever goes wrong is only told."""

from collections.abc import Callable, Collection, Iterable

from comporta.api.cancellation import Cancellation
from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.leases import Holder
from comporta.model.errors import explain
from comporta.model.i18n import _
from comporta.model.messages import filled
from comporta.model.resources import Table
from comporta.tenant.copies.places import places_of
from comporta.tenant.state import TenantState

FAILED = "delivery-failed"


def deliver_after(tenant: TenantState, tables: Iterable[int], cancellation: Cancellation) -> list[str]:
    """Delivers after a change that is no run, and gives a sentence for each copy that was not reached."""
    if not (tables := [id for id in tables if places_of(tenant, id)]):
        return []
    with tenant.work(cancellation) as (holder, _runtime):
        return _unreached(tenant, tables, holder, lambda _line: None)


def with_deliveries(
    tenant: TenantState,
    record: RunRecord,
    tables: list[int],
    holder: Holder,
    log: Callable[[str], None],
    accepted: Collection[str],
) -> RunRecord:
    """Delivers after a run's commit, and gives its record with a warning for each copy that was not reached."""
    problems = _unreached(tenant, tables, holder, log)
    warnings = [RunWarning(code=FAILED, message=each, accepted=FAILED in accepted) for each in problems]
    status = "warning" if warnings and FAILED not in accepted else record.status
    return record.model_copy(update={"warnings": [*record.warnings, *warnings], "status": status})


def _unreached(tenant: TenantState, tables: list[int], holder: Holder, log: Callable[[str], None]) -> list[str]:
    from comporta.tenant.copies.deliver import Delivery

    problems = []
    for place in (place for id in tables for place in places_of(tenant, id)):
        name = tenant.resources().get(Table, place.table_id).nome
        try:
            problem = Delivery(tenant, holder, place, log).deliver(look=True).problem
        except Exception as error:
            problem = str(explain(error))
        if problem:
            text = _("{table} was not delivered to {name}: {problem}")
            problems.append(filled(text, table=name, name=place.name, problem=problem))
    return problems
