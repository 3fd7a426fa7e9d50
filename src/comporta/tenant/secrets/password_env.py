"""The environment variables that credentials name as their passwords."""

from comporta.catalog.secrets import password_names
from comporta.model.environment import is_own_setting, is_server_setting
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.tenant.state import TenantState


def password_variables(tenant: TenantState, built_in: bool = True) -> set[str]:
    """Flows do not see these. A name stays until an admin drops it. On the site's machine, all tenants' count."""
    named = password_names.named(tenant.catalog.database)
    return _in_use(tenant.resources()) | {name for id, name in named if built_in or id == tenant.catalog.tenant}


def offered_passwords(tenant: TenantState, built_in: bool) -> set[str]:
    """The variables that an agent reads as passwords for this tenant's jobs."""
    return {name for name in _in_use(tenant.resources()) if not why_forbidden(tenant, name, built_in)}


def why_forbidden(tenant: TenantState, name: str, on_site: bool) -> str | None:
    """`on_site` if it would be read on the site's own machine, and not on a remote agent's."""
    if is_own_setting(name) or (on_site and is_server_setting(name) and (tenant.serving or _opens_site(tenant, name))):
        return _("password_env cannot name {name}, which is a setting of Comporta or of its server.", name=name)
    if on_site and _first_tenant(tenant, name) not in (None, tenant.catalog.tenant):
        return _("password_env cannot name {name}, which holds a password of another tenant.", name=name)
    return None


def require_readable(tenant: TenantState, name: str, on_site: bool = True) -> None:
    if cause := why_forbidden(tenant, name, on_site):
        raise RefusedError(
            cause,
            advise(
                _("Keep the password in a variable of another name, and push the credential."),
                _("Keep the password in a variable of another name."),
            ),
        )


def keep_password_names(tenant: TenantState, before: ResourceSet, after: ResourceSet) -> None:
    """Records which variables an admin's change has made passwords, or given up."""
    if (old := _in_use(before)) != (new := _in_use(after)):
        password_names.change(tenant.catalog.database, tenant.catalog.tenant, new - old, old - new)


def _in_use(resources: ResourceSet) -> set[str]:
    return {each.password_env for each in resources.all(Credential).values() if each.password_env}


def _opens_site(tenant: TenantState, name: str) -> bool:
    """Whether a key of PostgreSQL, S3 or Ray is that of the site's own catalog, warehouse or cluster."""
    if (name := name.strip().upper()).startswith("PG"):
        return not tenant.catalog.database.is_sqlite
    return name.partition("_")[0] in {each.partition("_")[0] for each in tenant.key_variables}


def _first_tenant(tenant: TenantState, name: str) -> int | None:
    """Of those whose jobs may run on the site's machine, the first to have named it."""
    named = [id for id, each in password_names.named(tenant.catalog.database) if each.upper() == name.upper()]
    tenants = tenant.catalog.site.tenants() if named else {}
    return next((id for id in named if tenants[id].built_in_agent or id == tenant.catalog.tenant), None)
