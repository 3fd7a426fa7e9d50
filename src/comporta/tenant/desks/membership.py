"""What being on a desk means for a flow and its tables."""

from datetime import UTC, datetime

from comporta.model.bodies import ORIGIN
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.tenant.state import TenantState


def flow_on_desk(tenant: TenantState, desk: int) -> Body:
    """Its managed keys."""
    when = datetime.now(UTC).isoformat(timespec="seconds")
    return {"deskId": desk, "publicado_em": when, "publicado_por": tenant.actor and tenant.actor.id, ORIGIN: None}


def table_on_desk(tenant: TenantState, id: int, body: Body, flow: int, desk: int) -> Body:
    """Its body. It stays on a desk where another of its writers is."""
    others = [tenant.stored()[Ref("flow", writer)] for writer in tenant.resources().writers(id) if writer != flow]
    stays = body.get("deskId") and any(other.managed.get("deskId") == body["deskId"] for other in others)
    return body if stays else body | {"deskId": desk}
