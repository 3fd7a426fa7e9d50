"""A tenant used in this process: by a command beside its folder, or by a server on behalf of a user."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from comporta.api.operations import Operation
from comporta.api.tenant import Tenant
from comporta.tenant.state import TenantState


@dataclass(frozen=True)
class EmbeddedTenant(Tenant):
    state: TenantState

    def close(self) -> None:
        self.state.catalog.site.close()

    @property
    def id(self) -> int:
        return self.state.catalog.tenant

    @property
    def timezone(self) -> str:
        return self.state.catalog.zone.key

    @property
    def identity(self) -> str:
        return self.state.catalog.site.identity_of(self.id)

    def perform(self, row: Operation, arguments: dict[str, Any]) -> Any:
        # Imported only now, so that a command pays only for the libraries that it uses.
        module, name = row.function.split(":")
        return getattr(import_module(f"comporta.tenant.{module}"), name)(self.state, *arguments.values())
