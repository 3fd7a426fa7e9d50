"""What only an admin may save."""

from collections.abc import Iterator, Mapping

from comporta.model.findings import Finding
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.values import Body
from comporta.tenant.estate import Estate


def admin_rules(estate: Estate, before: ResourceSet, bodies: Mapping[Ref, Body]) -> Iterator[Finding]:
    yield from ()
