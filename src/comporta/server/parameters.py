"""The paths and parameters that several routes share, and the refusal of others."""

from typing import Annotated

from fastapi import Query, Request
from fastapi.exceptions import RequestValidationError

TENANT = "/tenants/{tenant_id}"
FLOW = TENANT + "/flows/{flow_id}"
TABLE = TENANT + "/tables/{table_id}"
CREDENTIAL = TENANT + "/credentials/{credential_id}"

Wait = Annotated[float, Query(ge=0, le=30, description="The most seconds to wait.")]


async def only_known_parameters(request: Request) -> None:
    """Refuses an unknown query parameter: a misspelt filter or `asOf` would give other rows than were asked for."""
    known = {field.alias for field in request.scope["route"].dependant.query_params}
    if unknown := [name for name in request.query_params if name not in known]:
        raise RequestValidationError([{"type": "extra_forbidden", "loc": ("query", name)} for name in unknown])
