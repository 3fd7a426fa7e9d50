"""At a save: takes typed secrets out of the bodies, and tells of the references that lead to none."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from comporta.model import typed_secrets as typed
from comporta.model.bodies import Where, at, secret_places, split_secrets
from comporta.model.errors import ComportaError
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.secrets import Secret
from comporta.model.typed_secrets import Spot
from comporta.model.values import Body
from comporta.nodes.sealing import Sealer
from comporta.nodes.secret_places import Places, place_of_text
from comporta.tenant.estate import Estate


def sealer_of(estate: Estate, resources: ResourceSet) -> Sealer:
    def secret_values() -> Body:
        given = split_secrets(VARIABLES.kind, resources.bodies[VARIABLES])[1]
        # The key may be lost, and this the push that gives the secrets again.
        with suppress(ComportaError):
            return estate.catalog.resources.secrets(VARIABLES) | given
        return given

    return Sealer(resources, secret_values, estate.catalog.resources.typed.name_of)


def made_secret(estate: Estate, body: Body) -> Body:
    """The variables, where one that becomes `is_secret` has the password that its reference stood for."""
    for where in secret_places(VARIABLES.kind, body).values():
        if typed.references(value := at(body, where)):
            body = typed.with_value(body, where, revealed(estate, value, typed.OF_TENANT, {}))
    return body


def revealed(estate: Estate, text: Any, option: str, variables: Body) -> Any:
    """A variable's value or an alert's URL, with the secrets that were typed into it as it is."""
    held = estate.catalog.resources.typed_secrets(names) if (names := typed.references(text)) else {}

    def value(spot: Spot) -> object:
        secret = held.get(spot.name or "")
        fits = secret and secret.option == spot.option and place_of_text(text, option, variables) in secret.places
        return secret.value if secret and fits else spot.value

    return typed.replaced(text, typed.in_text(text, option), value)


def stray_references(
    estate: Estate, before: ResourceSet, after: ResourceSet, changed: Collection[Ref], taken: dict[str, Secret]
) -> Iterator[Finding]:
    """In what changed, and wherever a change of the variables leads a node elsewhere."""
    refs = after.bodies if VARIABLES in changed else changed
    if not (named := {ref: names for ref in refs if (names := typed.references(after.bodies[ref]))}):
        return
    held = estate.catalog.resources.typed_secrets(set[str]().union(*named.values())) | taken
    old, new = sealer_of(estate, before), sealer_of(estate, after)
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
    places: dict[tuple[Where, bool], list[Places]] = {}
    for spot in (each for each in typed.spots(ref.kind, body) if each.name):
        secret, where = held.get(spot.name or ""), spot.option.partition("#")[0]
        if secret is None or secret.value is None:
            cause = _("the secret in {where} is not stored in this tenant, or is under another key.", where=where)
            yield warning(ref, spot.where, "secret-missing", f"{cause} {typed.advice(spot)}")
            continue
        # A flow may take a tenant variable's value as its own.
        fits = secret.option in (spot.option, spot.option.replace(typed.OF_FLOW, typed.OF_TENANT))
        if (key := (spot.where, secret.option == spot.option)) not in places:
            places[key] = sealer.places(body, flow if key[1] else None, spot)
        if not (fits and all(each.is_among(secret.places) for each in places[key])):
            cause = _(
                "the secret in {where} was given for another address or use, so it will not be sent.", where=where
            )
            yield warning(ref, spot.where, "secret-dropped", f"{cause} {typed.advice(spot)}")
