"""Who sees a flow. One that is on no desk is a draft, private to its maker, its owners and the admins."""

from comporta.api.access import Actor
from comporta.api.tenant import Stored
from comporta.model.errors import NotAllowedError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.tenant.estate import Estate


def sees(actor: Actor | None, stored: Stored) -> bool:
    maker = stored.managed.get("criado_por")
    if actor is None or actor.may("admin") or stored.ref.kind != "flow" or stored.managed.get("deskId") or not maker:
        return True
    return actor.id == maker or any(owner.get("userId") == actor.id for owner in stored.body.get("owners") or ())


def hidden_flows(estate: Estate) -> frozenset[int]:
    return frozenset(ref.id for ref, stored in estate.stored().items() if not sees(estate.actor, stored))


def require_seen(estate: Estate, ref: Ref) -> None:
    if estate.actor and (stored := estate.stored().get(ref)) and not sees(estate.actor, stored):
        raise NotAllowedError(
            _("{ref} is another user's draft.", ref=ref), _("Ask them to publish it, or to list you in its owners.")
        )
