"""Publishing: a flow goes on a desk, or a clone takes the place of its original."""

from comporta.api.desks import Copied, Published, Publishing
from comporta.api.runs import Progress, Watch
from comporta.catalog.leases import RESOURCES
from comporta.lint.rules import obstacles
from comporta.model.errors import ConflictError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resources import Desk
from comporta.tenant.desks.membership import flow_on_desk, table_on_desk
from comporta.tenant.desks.origins import origin_of
from comporta.tenant.desks.privacy import seen
from comporta.tenant.desks.replace import replace_original
from comporta.tenant.resources.revisions import refuse_errors, revise
from comporta.tenant.runs.request import refuse_unfinished
from comporta.tenant.state import TenantState


def publish(tenant: TenantState, flow_id: int, asked: Publishing, watch: Watch) -> Published:
    def waiting(_lease: str) -> None:
        watch.progress(Progress(step="waiting"))

    ref = Ref("flow", flow_id)
    origin = None if asked.new else origin_of(seen(tenant, ref))
    with (
        tenant.work(watch.cancellation) as work,
        work[0].hold([ref, *([origin.flow.ref] if origin else [])], waiting),
        work[0].hold([RESOURCES], waiting),
    ):
        # Again: it may have been published during the wait.
        stored = seen(tenant, ref)
        if asked.version not in (None, stored.version):
            raise ConflictError(
                _("{ref} was saved again after you opened it.", ref=ref), _("Look it over, and publish it then.")
            )
        tenant.resources().get(Desk, asked.desk_id)
        refuse_unfinished(obstacles(tenant.resources(), ref))
        watch.cancellation.check()
        if not asked.new and (origin := origin_of(stored)):
            return replace_original(tenant, stored, origin, asked, work, watch)
        return _as_it_is(tenant, ref, asked)


def _as_it_is(tenant: TenantState, ref: Ref, asked: Publishing) -> Published:
    resources = tenant.resources()
    tables = [Ref("table", id) for id in resources.get(Flow, ref.id).table_ids]
    revision = revise(
        tenant, {each: table_on_desk(tenant, each.id, resources.bodies[each], ref.id, asked.desk_id) for each in tables}
    )
    refuse_errors(tenant, revision.findings)
    revision.write("publish", {ref: flow_on_desk(tenant, asked.desk_id)})
    flow, *moved = (Copied(source=each, target=tenant.stored()[each]) for each in (ref, *tables))
    notes = [_("No rows were copied: the flow keeps its own tables, with their rows.")] if asked.copy_data else []
    return Published(flow=flow, tables=moved, notes=notes)
