"""The scripts and alert URLs that an admin saved or approved."""

from collections.abc import Mapping

from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.values import Body
from comporta.tenant.estate import Estate


def approve_saved(estate: Estate, before: ResourceSet, bodies: Mapping[Ref, Body]) -> None:
    """After the bodies were written."""
