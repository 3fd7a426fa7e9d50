"""Lint of a flow that is being edited. It takes no lease and saves nothing."""

from comporta.lint.rules import lint
from comporta.model.bodies import editable
from comporta.model.findings import Finding
from comporta.model.flow import Flow
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet, S
from comporta.model.values import Body
from comporta.tenant.desks.privacy import seen
from comporta.tenant.state import TenantState


class _WithEdit(ResourceSet):
    """The other resources are not parsed again: there may be thousands, and this is asked as someone types."""

    def __init__(self, saved: ResourceSet, ref: Ref, body: Body) -> None:
        super().__init__(saved.bodies | {ref: body})
        self._saved, self._flow = saved, ref.id

    def find(self, shape: type[S], id: int) -> S | None:
        return super().find(shape, id) if shape is Flow and id == self._flow else self._saved.find(shape, id)


def findings(tenant: TenantState, ref: Ref, body: Body) -> list[Finding]:
    seen(tenant, ref)
    return lint(_WithEdit(tenant.resources(), ref, editable("flow", body)), [ref])
