"""How to connect to the SQL endpoint, and turning it on."""

from fastapi import APIRouter, Request

from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.values import Value
from comporta.server.guard import Admin, Viewer
from comporta.server.parameters import TENANT
from comporta.server.sql_switch import SqlEndpoint, SqlSwitch
from comporta.tenant.embedded import EmbeddedTenant

router = APIRouter(tags=["overview"])


class Switching(Value):
    on: bool


@router.get(TENANT + "/sql-endpoint")
def show_sql_endpoint(tenant: Viewer, request: Request) -> SqlEndpoint:
    switch: SqlSwitch = request.app.state.sql
    may_switch = not switch.is_fixed and _is_admin_of_all(tenant, request)
    own = {"database": str(tenant.state.catalog.tenant), "may_switch": may_switch}
    return (switch.endpoint or SqlEndpoint()).model_copy(update=own)


@router.put(TENANT + "/sql-endpoint")
def switch_sql_endpoint(tenant: Admin, asked: Switching, request: Request) -> SqlEndpoint:
    """It stays so after a restart."""
    request.state.subjects = ["sql-endpoint:on" if asked.on else "sql-endpoint:off"]
    if not _is_admin_of_all(tenant, request):
        raise NotAllowedError(
            _("the SQL endpoint serves every tenant of this server, and you are not an admin of them all."),
            _("Ask whoever runs the server."),
        )
    request.app.state.sql.turn(asked.on)
    return show_sql_endpoint(tenant, request)


def _is_admin_of_all(tenant: EmbeddedTenant, request: Request) -> bool:
    return all(request.state.caller.roles.get(id) == "admin" for id in tenant.state.catalog.site.tenants())
