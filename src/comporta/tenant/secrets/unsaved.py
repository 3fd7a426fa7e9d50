"""Tests a credential that is not saved. Its login is the one that a job would get after the save, by the same rules."""

from contextlib import suppress

from comporta.api.host import Login
from comporta.api.jobs import Inspection, InspectJob
from comporta.api.runs import Watch
from comporta.api.source_check import CredentialTrial
from comporta.catalog.leases import RESOURCES
from comporta.catalog.resources.bodies import Parts
from comporta.model.bodies import editable, secret_places, split_secrets, with_secrets
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.tenant.resources.revisions import Revision, refuse_errors, revise
from comporta.tenant.resources.save import free_ids
from comporta.tenant.runs.host import EmbeddedHost, Unsaved
from comporta.tenant.runs.read import perform
from comporta.tenant.runs.source_check import report_of
from comporta.tenant.secrets.stored import lacking_secrets, login_of
from comporta.tenant.state import TenantState


def try_credential(tenant: TenantState, asked: CredentialTrial, watch: Watch) -> Inspection:
    with tenant.work(watch.cancellation) as (holder, _runtime):
        # No save may come between the look at the stored destination and the reading of its password.
        with holder.hold([RESOURCES]):
            ref = Ref("credential", asked.id or 0)
            if ref not in tenant.stored():
                ref = Ref(ref.kind, next(free_ids(tenant, ref.kind, 0)))
            # A form may be tested before it has a name.
            unnamed = {name: f"credential-{ref.id}" for name in ("nome", "key") if not asked.body.get(name)}
            revision = revise(tenant, {ref: editable(ref.kind, asked.body) | unnamed})
            # What the save would do to others does not bear on the connection.
            findings = refuse_errors(tenant, [found for found in revision.findings if found.ref == ref])
            public = split_secrets(ref.kind, revision.bodies[ref])[0]
            resources = ResourceSet(revision.before.bodies | {ref: public}, revision.before.clones)
            login = _login(revision, ref, resources)
        approved = tenant.by_admin and not any(found.code == "needs-approval" for found in findings)
        host = EmbeddedHost(
            tenant, resources, holder, resources.credential_agent(ref.id), unsaved=Unsaved(login, approved)
        )
        job = InspectJob(timezone=tenant.catalog.zone.key, credential=login.key, list_tables=False, check=asked.check)
        inspection = perform(job, host, Inspection)
    if asked.check:
        report_of(inspection, login.key)
    return inspection


def _login(revision: Revision, ref: Ref, resources: ResourceSet) -> Login:
    tenant, (public, given) = revision.tenant, split_secrets(ref.kind, revision.bodies[ref])
    store, dropped = tenant.catalog.resources, revision.dropped.get(ref, [])
    staying = (store.secret_names(ref) & secret_places(ref.kind, public).keys()) - {*dropped, *given}
    secrets = {name: store.secrets(ref)[name] for name in staying} | given
    credential = resources.get(Credential, ref.id)
    if names := ", ".join(lacking_secrets(with_secrets(ref.kind, public, secrets), dropped)):
        raise RefusedError(
            _("the stored {secret} of {key} goes only where it was given for.", secret=names, key=credential.key),
            _("Give it again, and test once more. Nothing was saved."),
        )
    grants = revision.grants.get(ref)
    # Under another key they are lost, with the secrets that they were for.
    with suppress(ComportaError):
        grants = store.grants(ref) if grants is None else grants
    parts, agent = Parts(public, secrets, {}, grants), resources.credential_agent(ref.id)
    return login_of(tenant, resources, credential.key, parts, None, agent, revision.grants.get(VARIABLES))
