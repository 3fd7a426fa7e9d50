"""One tenant's part of a catalog."""

from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from comporta.catalog.cipher import Cipher
from comporta.catalog.database import Database
from comporta.catalog.leases import Leases
from comporta.catalog.resources import Resources
from comporta.catalog.runs import Runs
from comporta.catalog.tables import tenants
from comporta.catalog.vacuums import Vacuums

FILE = "catalog.sqlite"


@dataclass(frozen=True)
class Catalog:
    database: Database
    tenant: int
    zone: ZoneInfo
    resources: Resources
    runs: Runs
    leases: Leases
    vacuums: Vacuums


def open_catalog(folder: Path, tenant: int, timezone: str | None = None) -> Catalog | None:
    """None if the tenant is not there. With `timezone`, a tenant that is not there is made."""
    if timezone is None and not (folder / FILE).exists():
        return None
    database = Database(folder / FILE)
    with database.write() if timezone else database.read() as connection:
        row = connection.execute(tenants.select().where(tenants.c.id == tenant)).first()
        if row is None and timezone:
            connection.execute(tenants.insert().values(id=tenant, timezone=timezone))
    if (zone := row.timezone if row else timezone) is None:
        database.close()
        return None
    resources = Resources(database, tenant, Cipher(folder / "secret.key"))
    leases = Leases(database, tenant, folder / "work")
    return Catalog(
        database, tenant, ZoneInfo(zone), resources, Runs(database, tenant), leases, Vacuums(database, tenant)
    )
