"""Warns when a credential moves to another machine and takes its stored secret along."""

from collections.abc import Iterator, Mapping

from comporta.model.bodies import at, split_secrets
from comporta.model.destinations import destination
from comporta.model.findings import Finding, warning
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.values import Body
from comporta.sources.registry import credential_types
from comporta.tenant.estate import Estate

_ADDRESSES = ("hostname", "host", "datasource", "odbcconnection", "base_url")


def destination_of(body: Body) -> Body:
    """A credential's destination, read as its source reads it."""
    source = credential_types().get(str(destination(body, None)["type"]))
    return destination(body, source.config if source else None)


def kept_secrets(estate: Estate, bodies: Mapping[Ref, Body]) -> Iterator[Finding]:
    """Before the bodies are saved. A secret is in no file, so nothing else shows that it stays."""
    stored = estate.stored()
    for ref, body in bodies.items():
        if ref.kind != "credential" or ref not in stored:
            continue
        old = _addresses(stored[ref].body).values()
        moved = [key for key, address in _addresses(body).items() if address not in old]
        if moved and (kept := estate.catalog.resources.secret_names(ref) - split_secrets(ref.kind, body)[1].keys()):
            text = _(
                "{key} changed, and the stored {secret} will be sent there. To use another, write it and push.",
                key=moved[0],
                secret=", ".join(sorted(kept)),
            )
            yield warning(ref, ("config", moved[0]), "secret-kept", text)


def _addresses(body: Body) -> dict[str, object]:
    return {key: address for key in _ADDRESSES if (address := at(body, ("config", key)))}
