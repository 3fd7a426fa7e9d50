"""The tenants of a site."""

from pathlib import Path

from comporta.catalog.catalog import tenant_catalog
from comporta.catalog.site import Site, TenantRow
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.tenant.estate import Estate, Serving
from comporta.tenant.settings import require_sound


class Estates:
    def __init__(self, site: Site, home: Path, serving: Serving | None = None) -> None:
        self.site, self.home, self.serving = site, home, serving
        self._known: dict[int, Estate] = {}

    def all(self) -> dict[int, Estate]:
        for id, about in self.site.tenants().items():
            if id not in self._known or self._known[id].catalog.about != about:
                self._known[id] = Estate(tenant_catalog(self.site, about), self.home, self.serving)
        return self._known.copy()

    def get(self, id: int) -> Estate:
        if (found := self.all().get(id)) is None:
            raise no_tenant(self.site.folder, id)
        return found

    def found(self, about: TenantRow) -> bool:
        """Make a tenant, with its first agent. False if it is there already."""
        from comporta.tenant.saving import create

        require_sound(about)
        if about.warehouse and about.id not in self.site.tenants():
            from comporta.warehouse.claim import claim

            claim(Estate(tenant_catalog(self.site, about), self.home).storage)
        self.site.add_tenant(about)
        estate = self.get(about.id)
        if is_new := not estate.catalog.resources.ever_used():
            create(estate, "agent", {"nome": "local", "ativo": True}, above=0)
        return is_new


def no_tenant(folder: Path, id: int) -> NotFoundError:
    return NotFoundError(
        _("{folder} does not hold tenant {id}.", folder=folder, id=id),
        _("Restore the folder from a backup, or start anew with: comporta init {id}", id=id),
    )
