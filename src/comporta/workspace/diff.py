"""Shows the difference between a file and the tenant's resource."""

import difflib

from comporta.model.bodies import editable, split_secrets, with_secrets
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.typed_secrets import replaced, spots
from comporta.model.values import Body
from comporta.workspace.copies import Checkout
from comporta.workspace.lint import readable
from comporta.workspace.yaml_writer import dump


def diff(checkout: Checkout, ref: Ref) -> str:
    """What a push would change, as a unified diff. Comments and the order of keys are no change."""
    copy = checkout.copy(ref)
    if copy.state == "unchanged":
        return ""
    mine: Body | None = None
    if copy.file:
        public, secrets = split_secrets(ref.kind, editable(ref.kind, readable(copy.file).body))
        typed = [spot for spot in spots(ref.kind, public) if spot.name is None]
        public = replaced(public, typed, lambda _spot: _("(a new secret)"))
        mine = with_secrets(ref.kind, public, dict.fromkeys(secrets, _("(a new secret)")))
    theirs = _in_order_of(copy.stored.body, mine) if copy.stored else None
    old, new = (dump(body).splitlines(keepends=True) if body is not None else [] for body in (theirs, mine))
    return "".join(difflib.unified_diff(old, new, f"tenant/{ref}", copy.file.path if copy.file else "/dev/null"))


def _in_order_of(value: object, model: object) -> object:
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: _in_order_of(value[key], model.get(key)) for key in {**model, **value} if key in value}
    if isinstance(value, list) and isinstance(model, list):
        return [_in_order_of(item, model[index] if index < len(model) else None) for index, item in enumerate(value)]
    return value
