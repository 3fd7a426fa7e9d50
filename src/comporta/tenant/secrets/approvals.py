"""What only an admin may save or approve.

The texts that need approval are scripts, ODBC connections, alerts' URLs and the values in those.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from comporta.api.resources import Waiting, WaitingText
from comporta.catalog.leases import RESOURCES
from comporta.model.approvals import (
    ODBC,
    Text,
    ask_approval,
    decisive,
    holding_secrets,
    is_odbc_url,
    names_in,
    refusal,
    texts,
)
from comporta.model.bodies import secret_variables, split_secrets
from comporta.model.environment import is_own_setting
from comporta.model.errors import ConflictError, NotAllowedError
from comporta.model.findings import Finding, error, warning
from comporta.model.i18n import _
from comporta.model.messages import sentences
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Schedule
from comporta.model.values import Body, digest
from comporta.sources.destinations import destination_of
from comporta.tenant.agents.health import standings
from comporta.tenant.desks.privacy import seen
from comporta.tenant.secrets.password_env import keep_password_names, why_forbidden
from comporta.tenant.secrets.templates import stored_names
from comporta.tenant.state import TenantState
from comporta.tenant.tables.discretion import guarded_flows

_ADMINS_ONLY = "admins-only"


def admin_rules(tenant: TenantState, before: ResourceSet, bodies: Mapping[Ref, Body]) -> Iterator[Finding]:
    """The findings on what only an admin may save. A body that breaks its schema is passed over: lint refuses it."""
    after = ResourceSet(before.bodies | dict(bodies))
    for ref in bodies:
        if ref.kind == "credential":
            yield from _password_env(tenant, ref, before, after)
            yield from () if tenant.by_admin else _shared_secrets(ref, before, after)
        elif ref.kind == "variables" and not tenant.by_admin:
            yield from _hosts(ref, before, after)
    yield from _approval_notices(tenant, before, after, bodies)


def _password_env(tenant: TenantState, ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    old, new, where = before.find(Credential, ref.id), after.find(Credential, ref.id), ("password_env",)
    # Lint refuses Comporta's own.
    if new is None or not new.password_env or is_own_setting(new.password_env):
        return
    if not tenant.by_admin:
        if old is None or old.password_env != new.password_env:
            yield error(
                ref, where, _ADMINS_ONLY, _("only an admin sets password_env. Ask one, or give the password itself.")
            )
            return
        if destination_of(before.bodies[ref]) != destination_of(after.bodies[ref]):
            message = _(
                "the password in {name} would go to another destination, which only an admin may decide. "
                "Ask one, or remove password_env and give the password itself.",
                name=new.password_env,
            )
            yield error(ref, where, _ADMINS_ONLY, message)
    [agent] = standings(tenant, [after.credential_agent(ref.id)])
    if cause := why_forbidden(tenant, new.password_env, agent.built_in):
        yield error(ref, where, "schema", f"{cause} {_('Keep the password in a variable of another name.')}")


def _shared_secrets(ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    """A variable's next value goes to every credential that names it, so an editor must not add one unnoticed."""

    def naming(resources: ResourceSet, name: str) -> set[Ref]:
        bodies = resources.bodies.items()
        return {each for each, body in bodies if each.kind == ref.kind and name in secret_variables(body).values()}

    for key, name in secret_variables(after.bodies[ref]).items():
        if (earlier := naming(before, name)) and ref not in earlier:
            message = _(
                "{name} is the secret of {other}, and only an admin shares it. Ask one, or use another variable.",
                name=name,
                other=min(earlier),
            )
            yield error(ref, tuple(key.split(".")), _ADMINS_ONLY, message)


def _hosts(ref: Ref, before: ResourceSet, after: ResourceSet) -> Iterator[Finding]:
    """A secret is stored under its variable's name, so one that is renamed or removed loses its value."""
    earlier = {item.key: item.hosts for item in before.variables.items}
    for index, item in enumerate(after.variables.items):
        if set(item.hosts) != set(earlier.get(item.key, ())):
            message = _("only an admin sets, changes or lifts the hosts of {name}. Ask one.", name=item.key)
            yield error(ref, ("items", index, "hosts"), _ADMINS_ONLY, message)


def approve_saved(tenant: TenantState, before: ResourceSet, bodies: Mapping[Ref, Body]) -> None:
    """After the bodies were written. A clone, a publish and a restore only move texts, and so approve none."""
    if not tenant.by_admin:
        return
    after, catalog = tenant.resources(), tenant.catalog
    keep_password_names(tenant, before, after)
    given: set[str] = set()
    for ref, body in bodies.items():
        brought = _brought(before, after, ref, _seals(tenant, ref), split_secrets(ref.kind, body)[1])
        if brought and catalog.resources.versions.newest(ref, 1)[0].action in ("save", "deploy"):
            given |= brought
    # An editor must not bring back a URL or a value that an admin gave up. A script may come back with its version.
    touched = [ref for ref in {*bodies, *before.bodies.keys() - after.bodies.keys()} if ref.kind != "flow"]
    if gone := _digests(before, touched) - _digests(after, touched):
        gone -= _digests(after, after.bodies)
    catalog.approvals.change(given, gone)


def _approval_notices(
    tenant: TenantState, before: ResourceSet, after: ResourceSet, bodies: Mapping[Ref, Body]
) -> Iterator[Finding]:
    """Warns, before the bodies are written, of what will then wait for an approval."""
    brought: set[str] = set()
    new = {ref: split_secrets(ref.kind, body)[1] for ref, body in bodies.items()}
    review = _Review(tenant, after, new)
    for ref in bodies if tenant.by_admin else ():
        brought |= _brought(before, after, ref, review.seals(ref), new[ref])
    found = {text: ref for ref in reversed(list(bodies)) for text in review.unapproved(ref)}
    for text, ref in found.items():
        if text.digest not in brought and review.is_needed(text):
            where = text.where if text.ref == ref else ("notify",) if ref.kind == "schedule" else ("config",)
            advice = ask_approval(ref)
            yield warning(ref, where, "needs-approval", sentences(refusal(text.kind, text.name), advice))


def waiting(tenant: TenantState, ref: Ref) -> Waiting:
    found = _waiting(tenant, ref)[0]
    if ref.kind == "flow" and guarded_flows(tenant)(ref.id):
        return found.model_copy(update={"texts": [each.model_copy(update={"text": None}) for each in found.texts]})
    return found


def approve(tenant: TenantState, ref: Ref, shown: str) -> Waiting:
    """Approves the texts that `waiting` gave with the digest `shown`, and gives them again."""
    from comporta.tenant.access.audit import audited

    with audited(tenant, "approve_resource", str(ref)) as subjects:
        if not tenant.by_admin:
            raise NotAllowedError(_("only an admin approves."), _("Ask an admin of the tenant."))
        with tenant.work() as (holder, _runtime), holder.hold([RESOURCES]):
            found, digests = _waiting(tenant, ref)
            if found.digest != shown:
                raise ConflictError(
                    _("what {ref} has to approve is no longer what was shown.", ref=ref),
                    _("Nothing was approved. Look it over again."),
                )
            tenant.catalog.approvals.change(digests)
        subjects += found.audit_subjects()
    return found


class _Review:
    """Which texts of these resources lack an approval that could matter. `new` are secrets that are not stored yet."""

    def __init__(self, tenant: TenantState, resources: ResourceSet, new: Mapping[Ref, Mapping[str, Any]]) -> None:
        self._tenant, self._resources, self._new = tenant, resources, new
        self._secret = holding_secrets(resources.variables.items)

    def seals(self, ref: Ref) -> dict[str, str]:
        return _seals(self._tenant, ref) | {name: f"{ref} {name}" for name in self._new.get(ref, ())}

    def unapproved(self, ref: Ref) -> list[Text]:
        found = self._texts(ref)
        if ref.kind == "schedule":
            found = [each for each in found if self._secret & names_in(each.content or "")]
            if names := self._decisive([ref.id]):
                found += [each for each in self._texts(VARIABLES) if each.name in names]
        if ref.kind == "credential" and (names := self._in_odbc([ref.id])):
            found += [x._replace(kind="odbc") for x in self._texts(VARIABLES) if x.name.partition("@")[0] in names]
        approved = self._tenant.catalog.approvals.among([each.digest for each in found]) if found else set()
        found = [each for each in found if each.digest not in approved]
        if ref != VARIABLES or not found:
            return found
        names, in_odbc = self._decisive(self._resources.all(Schedule)), self._in_odbc(self._resources.all(Credential))
        return [
            each if each.name in names else each._replace(kind="odbc")
            for each in found
            if each.name in names or each.name.partition("@")[0] in in_odbc or is_odbc_url(self._value(each))
        ]

    def is_needed(self, text: Text) -> bool:
        if text.kind in ("alert", "value"):
            return True
        if not self._tenant.serving or self._tenant.serving.confines_scripts:
            return False
        agents = {self._resources.first_agent}
        if text.ref.kind == "flow":
            agents = self._resources.agents(text.ref.id)
        elif text.ref.kind == "credential":
            agents = {self._resources.credential_agent(text.ref.id)}
        return any(each.built_in for each in standings(self._tenant, agents))

    def _texts(self, ref: Ref) -> list[Text]:
        return texts(self._resources, ref, self.seals(ref))

    def _in_odbc(self, credentials: Iterable[int]) -> set[str]:
        """The variables whose values reach an ODBC driver through these credentials."""
        names: set[str] = set()
        for ref in (Ref("credential", id) for id in credentials):
            if (found := self._resources.find(Credential, ref.id)) and found.type == ODBC:
                names |= stored_names(self._tenant, self._resources, ref)
                names.update(secret_variables(self._resources.bodies[ref]).values())
        return names

    def _decisive(self, schedules: Iterable[int]) -> set[str]:
        urls = (url for id in schedules if (each := self._resources.find(Schedule, id)) for url in each.notify)
        return {name for url in urls for name in decisive(url, self._secret)}

    def _value(self, text: Text) -> Any:
        if text.content is not None:
            return text.content
        if text.name in (new := self._new.get(VARIABLES, {})):
            return new[text.name]
        return self._tenant.catalog.site.cipher.unseal(self.seals(VARIABLES)[text.name], VARIABLES)


def _waiting(tenant: TenantState, ref: Ref) -> tuple[Waiting, list[str]]:
    version, review = seen(tenant, ref).version, _Review(tenant, tenant.resources(), {})
    found = review.unapproved(ref)
    shown = [WaitingText(kind=x.kind, name=x.name, text=x.content, needed=review.is_needed(x)) for x in found]
    digests = [each.digest for each in found]
    return Waiting(ref=ref, version=version, texts=shown, digest=digest([str(ref), version, digests])), digests


def _seals(tenant: TenantState, ref: Ref) -> dict[str, str]:
    return tenant.catalog.approvals.seals(ref) if ref.kind in ("credential", "variables") else {}


def _brought(
    before: ResourceSet, after: ResourceSet, ref: Ref, seals: Mapping[str, str], new: Mapping[str, Any]
) -> set[str]:
    """The digests of what a change adds to a resource or alters in it. `new` are the secrets that it gives."""
    stood = texts(before, ref, {name: seal for name, seal in seals.items() if name not in new})
    return {text.digest for text in texts(after, ref, seals)} - {text.digest for text in stood}


def _digests(resources: ResourceSet, refs: Iterable[Ref]) -> set[str]:
    return {text.digest for ref in refs for text in texts(resources, ref, {})}
