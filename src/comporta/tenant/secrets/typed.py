"""At a save: takes typed secrets out of the bodies, and tells of the references that lead to none."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from comporta.model import typed_secrets as typed
from comporta.model.bodies import at, secret_places, split_secrets
from comporta.model.errors import ComportaError
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import Spot
from comporta.model.values import Body
from comporta.nodes.seal import Sealer
from comporta.nodes.secret_places import secret_at
from comporta.tenant.state import TenantState


def variable_secrets(tenant: TenantState, resources: ResourceSet) -> Body:
    """The values of the secret variables: those that are stored, and those that a change brings."""
    given = split_secrets(VARIABLES.kind, resources.bodies[VARIABLES])[1]
    # The key may be lost, and this the push that gives the secrets again.
    with suppress(ComportaError):
        return tenant.catalog.resources.secrets(VARIABLES) | given
    return given


def sealer_of(tenant: TenantState, resources: ResourceSet) -> Sealer:
    return Sealer(resources, lambda: variable_secrets(tenant, resources), tenant.catalog.resources.typed.name_of)


def made_secret(tenant: TenantState, body: Body) -> Body:
    """The variables, where one that becomes `is_secret` has the password that its reference stood for."""
    for where in secret_places(VARIABLES.kind, body).values():
        if typed.references(value := at(body, where)):
            body = typed.with_value(body, where, revealed(tenant, value, typed.OF_TENANT, {}))
    return body


def revealed(tenant: TenantState, text: Any, option: str, variables: Body) -> Any:
    """A variable's value or an alert's URL, with the secrets that were typed into it as it is."""
    held = tenant.catalog.resources.typed_secrets(names) if (names := typed.references(text)) else {}

    def value(spot: Spot) -> object:
        return secret.value if (secret := secret_at(spot, held, text, variables)) else spot.value

    return typed.replaced(text, [spot for spot in typed.in_text(text, option) if spot.name], value)


def with_own_references(tenant: TenantState, ref: Ref, body: Body, stored: Body | None) -> Body:
    """Where a file has another tenant's reference, the secret that is stored in that place stays."""
    if stored is None or not (new := typed.references(body) - typed.references(stored)):
        return body
    held = tenant.catalog.resources.typed_secrets(new | typed.references(stored))
    own = {seat: spot for seat, spot in _seats(ref, stored) if typed.held(spot, held)}
    kept = {
        str(spot.name): Secret(value=own[seat].value)
        for seat, spot in _seats(ref, body)
        if seat in own and not typed.held(spot, held)
    }
    return dict(typed.restored(body, kept))


def _seats(ref: Ref, body: Body) -> Iterator[tuple[tuple[str, int], Spot]]:
    """Each reference, by its node or variable and its option, which outlive reordering."""
    seen: Counter[str] = Counter()
    for spot in (each for each in typed.spots(ref.kind, body) if each.name):
        keys = [(3, "internalId")] if spot.where[0] == "nodes" else [(2, "key"), (4, "tokenId")]
        names = [at(body, (*spot.where[:depth], key)) for depth, key in keys]
        address = typed.blanked(at(body, spot.where)) if spot.key == typed.NOTIFY else None
        seen[seat := str([names, spot.option.lower(), address])] += 1
        yield (seat, seen[seat]), spot


def stray_references(
    tenant: TenantState, before: ResourceSet, after: ResourceSet, changed: Collection[Ref], taken: dict[str, Secret]
) -> Iterator[Finding]:
    """Findings on references that lead to no secret: in what changed, and wherever changed variables reach."""
    refs = after.bodies if VARIABLES in changed else changed
    if not (named := {ref: names for ref in refs if (names := typed.references(after.bodies[ref]))}):
        return
    held = tenant.catalog.resources.typed_secrets(set[str]().union(*named.values())) | taken
    old, new = sealer_of(tenant, before), sealer_of(tenant, after)
    for ref in named:
        earlier = [] if ref in changed else list(_strays(old, ref, held))
        yield from (found for found in _strays(new, ref, held) if found not in earlier)
    for where in secret_places(VARIABLES.kind, after.bodies[VARIABLES]).values() if VARIABLES in named else ():
        if VARIABLES in changed and typed.references(at(after.bodies[VARIABLES], where)):
            text = _("a secret variable cannot hold a reference to another secret. Write its whole value.")
            yield error(VARIABLES, where, "schema", text)


def _strays(sealer: Sealer, ref: Ref, held: dict[str, Secret]) -> Iterator[Finding]:
    body = sealer.resources.bodies[ref]
    flow = sealer.resources.find(Flow, ref.id) if ref.kind == "flow" else None
    for spot in (each for each in typed.spots(ref.kind, body) if each.name):
        # A tenant variable's value goes to any node, also as a flow's own.
        if secret := secret_at(spot, held):
            places = sealer.places(body, None if str(secret.option).startswith(typed.OF_TENANT) else flow, spot)
            if all(place.suits(secret) for place in places):
                continue
        code = "secret-dropped" if typed.held(spot, held) else "secret-missing"
        yield warning(ref, spot.where, code, " ".join(typed.why_not_sent(spot, held, spot.key)))
