"""Has a credential's agent try its database."""

from comporta.api.jobs import Inspection, InspectJob
from comporta.api.runs import Watch
from comporta.api.source_check import SourceReport
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resources import Credential
from comporta.tenant.runs.host import EmbeddedHost
from comporta.tenant.runs.read import perform
from comporta.tenant.state import TenantState


def check_credential(tenant: TenantState, id: int, watch: Watch) -> SourceReport:
    resources = tenant.resources()
    key = resources.get(Credential, id).key
    job = InspectJob(timezone=tenant.catalog.zone.key, credential=key, list_tables=False, check=True)
    with tenant.work(watch.cancellation) as (holder, _runtime):
        found = perform(job, EmbeddedHost(tenant, resources, holder, resources.credential_agent(id)), Inspection)
    return report_of(found, key)


def report_of(found: Inspection, key: str) -> SourceReport:
    if found.report is None:
        raise RefusedError(
            _("the credential {key} is not a database's, so there is nothing more to try.", key=key),
            advise(_("It connects, as 'comporta credential test' shows."), _("It connects, as its test shows.")),
        )
    return found.report
