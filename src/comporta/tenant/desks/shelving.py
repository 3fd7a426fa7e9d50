"""What being on a desk means for a flow and its tables."""

from datetime import UTC, datetime

from comporta.model.bodies import ORIGIN
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.tenant.estate import Estate


def flow_on_desk(estate: Estate, desk: int) -> Body:
    """Its managed keys."""
    when = datetime.now(UTC).isoformat(timespec="seconds")
    return {"deskId": desk, "publicado_em": when, "publicado_por": estate.actor and estate.actor.id, ORIGIN: None}


def table_on_desk(estate: Estate, id: int, body: Body, flow: int, desk: int) -> Body:
    """Its body. It stays on a desk where another of its writers is."""
    others = [estate.stored()[Ref("flow", writer)] for writer in estate.resources().writers(id) if writer != flow]
    stays = body.get("deskId") and any(other.managed.get("deskId") == body["deskId"] for other in others)
    return body if stays else body | {"deskId": desk}
