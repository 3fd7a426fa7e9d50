"""A credential keeps its stored secrets only while they go where they were given for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from comporta.model.bodies import DROPPED, split_secrets
from comporta.model.errors import ComportaError
from comporta.model.findings import Finding, warning
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.sources.destinations import destination
from comporta.sources.registry import credential_types
from comporta.tenant.state import TenantState


def destination_of(body: Body) -> Body:
    """A credential's destination, read as its source reads it."""
    source = credential_types().get(str(destination(body, None)["type"]))
    return destination(body, source.config if source else None)


def dropped_secrets(tenant: TenantState, bodies: Mapping[Ref, Body]) -> Iterator[tuple[Ref, list[str], list[Finding]]]:
    """For each credential that is stored, the secrets that it lacks after the save, and the notice of any new loss."""
    stored = tenant.stored()
    for ref in (ref for ref in bodies if ref.kind == "credential" and ref in stored):
        public, given = split_secrets(ref.kind, bodies[ref])
        held: Body = dict.fromkeys(tenant.catalog.resources.secret_names(ref), ...)
        # Under another key, each counts as one that differs.
        with suppress(ComportaError):
            held = tenant.catalog.resources.secrets(ref)
        old, new = destination_of(stored[ref].body), destination_of(public)
        moved = [key for key in {**new, **old} if old.get(key) != new.get(key)]
        # secureFields may name a server too.
        moved += [name for name in given if name != "password" and (given[name] or None) != (held.get(name) or None)]
        lost = sorted(name for name in held if moved and held[name] and name not in given)
        text = _(
            "a change of {key} drops the stored {secret}. Write it in the credential again, and push.",
            key=moved and _short(moved[0]),
            secret=", ".join(map(_short, lost)),
        )
        notices = [warning(ref, tuple(moved[0].split(".", 1)), "secret-dropped", text)] if lost else []
        yield ref, sorted({*lost, *stored[ref].managed.get(DROPPED, ())} - given.keys()), notices


def lacking(body: Body, dropped: list[str]) -> list[str]:
    """Those of the dropped secrets that the credential, as it is now, would use."""
    if not dropped or (source := credential_types().get(str(destination(body, None)["type"]))) is None:
        return []
    takes_password = getattr(source, "uses_password", True) and not body.get("password_env")
    return [
        name for name in map(_short, dropped) if name in [*source.config.known_keys(), *["password"] * takes_password]
    ]


def _short(name: str) -> str:
    return name.removeprefix("config.")
