"""Delivering and verifying a table's copies on request."""

from comporta.api.copies import CopyCheck, Delivered
from comporta.api.runs import Progress, Watch
from comporta.model.errors import CancelledError, NotAllowedError, NotFoundError, UsageError, suggestion
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.tenant.copies.deliver import Delivery, owe_whole
from comporta.tenant.copies.places import Place, places_of
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.state import TenantState


def deliver(
    tenant: TenantState, id: int, watch: Watch, name: str | None, replace: bool, approve: bool
) -> list[Delivered]:
    places = _chosen(tenant, id, name)
    if approve:
        if not tenant.by_admin:
            raise NotAllowedError(_("only an admin approves a copy."), _("Ask an admin of the tenant."))
        if name is None:
            raise UsageError(_("a copy is approved by its name."), advise(_("Add --copy NAME."), _("Choose the copy.")))
        tenant.catalog.approvals.change([place.digest for place in places])
    if replace:
        owe_whole(tenant, id, name)
    watch.progress(Progress(step="writing"))
    with tenant.work(watch.cancellation) as (holder, _runtime):
        return [Delivery(tenant, holder, place).deliver(look=True) for place in places]


def verify(tenant: TenantState, id: int, watch: Watch, name: str | None) -> list[CopyCheck]:
    places = _chosen(tenant, id, name)
    watch.progress(Progress(step="reading"))
    with tenant.work(watch.cancellation) as (holder, _runtime):
        return [_compared(Delivery(tenant, holder, place), watch) for place in places]


def _compared(work: Delivery, watch: Watch) -> CopyCheck:
    name = work.place.name
    with work.holder.hold([work.lease], watch.waiting):
        if not (now := work.tenant.snapshot(work.place.table_id)).rows.data_columns:
            raise NotFoundError(_("table:{id} has never been loaded.", id=now.table), _("Run its flow first."))
        try:
            found = work.run("compare", now)
        except CancelledError:
            raise
        except Exception as error:
            return CopyCheck(name=name, rows=len(now.rows), problem=work.worded(error))
    counts = found.model_dump(include={"missing", "extra", "different", "problem"})
    return CopyCheck(name=name, rows=len(now.rows), **counts)


def _chosen(tenant: TenantState, id: int, name: str | None) -> list[Place]:
    require_seen(tenant, Ref("table", id))
    table = tenant.resources().get(Table, id)
    if not (places := places_of(tenant, id)):
        advice = _("A clone delivers nothing until it is published.") if table.deliver else ""
        raise NotFoundError(
            _("{table} has no copies.", table=table.nome),
            advice
            or advise(
                _("List them under deliver in its file, and push."), _("Add one on the table's page, under Copies.")
            ),
        )
    names = [place.name for place in places]
    if name is not None and name not in names:
        raise NotFoundError(
            _("{table} has no copy called {name}.", table=table.nome, name=name) + suggestion(name, names),
            _("Its copies are {names}.", names=", ".join(names)),
        )
    return [place for place in places if name in (None, place.name)]
