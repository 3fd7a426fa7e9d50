"""One tenant's part of a catalog."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from comporta.catalog.database import Database
from comporta.catalog.leases import Leases
from comporta.catalog.resources.bodies import Resources
from comporta.catalog.runs.history import RunHistory
from comporta.catalog.runs.records import Runs
from comporta.catalog.runs.writers import Writers
from comporta.catalog.secrets.approvals import Approvals
from comporta.catalog.site import Site, TenantRow
from comporta.catalog.tables import Vacuums


@dataclass(frozen=True)
class Catalog:
    site: Site
    database: Database
    about: TenantRow
    tenant: int
    zone: ZoneInfo
    resources: Resources
    runs: Runs
    history: RunHistory
    leases: Leases
    vacuums: Vacuums
    writers: Writers
    approvals: Approvals


def tenant_catalog(site: Site, about: TenantRow) -> Catalog:
    database, id = site.database, about.id
    return Catalog(
        site,
        database,
        about,
        id,
        ZoneInfo(about.timezone),
        Resources(database, id, site.cipher),
        Runs(database, id, site.notifier),
        RunHistory(database, id),
        Leases(site, id),
        Vacuums(database, id),
        Writers(database, id),
        Approvals(database, id),
    )
