"""From a credential to a plan for each of its tables. This needs a tenant, and no folder."""

import re
from typing import NamedTuple

from comporta.api.jobs import Counting, SourceTable
from comporta.api.runs import Watch
from comporta.api.tenant import Tenant
from comporta.model.resources import Credential
from comporta.model.sql.tokens import Dialect
from comporta.sources.registry import sources
from comporta.workspace.discovery.drafts import Origin, Plan
from comporta.workspace.discovery.proposals import SMALL, propose
from comporta.workspace.discovery.queries import UnwritableError, as_spoken, spell


class Database(NamedTuple):
    origin: Origin
    dialect: Dialect
    rowversions: bool
    tables: list[SourceTable]


def place_of(table: SourceTable) -> tuple[str, str]:
    return table.schema_name, table.name


def look_into(tenant: Tenant, id: int, credential: Credential, watch: Watch) -> Database:
    inspection = tenant.inspect_credential(id, True, watch)
    source = sources()[credential.type]
    return Database(
        Origin(tenant.id, id, credential.key, source.node),
        as_spoken(source.dialect, credential, inspection.server),
        source.name == "sqlserver" or bool(re.search("SQL Server|Adaptive Server", inspection.server)),
        inspection.tables,
    )


def planned(
    tenant: Tenant, database: Database, tables: list[SourceTable], watch: Watch
) -> tuple[list[Plan], list[tuple[SourceTable, str]]]:
    """The plans, and the tables that no query can name, each with the reason."""
    plans, unwritable = [], []
    for table in tables:
        try:
            plans.append(Plan(table, spell(table, database.dialect), propose(table, database.rowversions)))
        except UnwritableError as error:
            unwritable.append((table, str(error)))
    return _sized(tenant, database, plans, watch), unwritable


def _sized(tenant: Tenant, database: Database, plans: list[Plan], watch: Watch) -> list[Plan]:
    """Counts the tables that have no estimate, where their size decides the pair."""
    names = [plan.spelling.table for plan in plans if plan.table.rows is None and plan.proposal.load_type != "Total"]
    if not names:
        return plans
    counts = tenant.inspect_credential(database.origin.id, False, watch, Counting(tables=names, limit=SMALL)).counts
    return [
        plan._replace(proposal=propose(plan.table.model_copy(update={"rows": rows}), database.rowversions))
        if (rows := counts.get(plan.spelling.table)) is not None
        else plan
        for plan in plans
    ]
