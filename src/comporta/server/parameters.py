"""The paths and parameters that several routes share, and the refusal of others."""

from typing import Annotated, Literal

from fastapi import Path, Query, Request
from fastapi.exceptions import RequestValidationError

from comporta.api.wire import MOST_LISTED
from comporta.model.refs import MAX_ID

TENANT = "/tenants/{tenant_id}"
RESOURCE = TENANT + "/resources/{kind}/{id}"
FLOW = TENANT + "/flows/{flow_id}"
TABLE = TENANT + "/tables/{table_id}"
CREDENTIAL = TENANT + "/credentials/{credential_id}"

Numbered = Literal["flow", "table", "credential", "schedule", "agent", "dw-desk"]
Kind = Literal[Numbered, "variables"]
ResourceId = Annotated[int, Path(ge=0, le=MAX_ID, description="0 for the variables.")]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
PathSerial = Annotated[int, Path(ge=1, le=2**62)]
PageSize = Annotated[int, Query(ge=1, le=MOST_LISTED)]
Before = Annotated[int | None, Query(ge=1, le=2**62, description="For the next page, the id of this one's last.")]
Wait = Annotated[float, Query(ge=0, le=30, description="The most seconds to wait.")]


async def only_known_parameters(request: Request) -> None:
    """A misspelt filter or `asOf` would otherwise give other rows than were asked for."""
    known = {field.alias for field in request.scope["route"].dependant.query_params}
    if unknown := [name for name in request.query_params if name not in known]:
        raise RequestValidationError([{"type": "extra_forbidden", "loc": ("query", name)} for name in unknown])
