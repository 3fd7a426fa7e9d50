"""How fresh each table is. No table is opened to tell."""

from datetime import datetime

from comporta.catalog.runs.figures import Figures, TableState
from comporta.model.values import Value
from comporta.tenant.desks.privacy import sees
from comporta.tenant.state import TenantState
from comporta.tenant.tables.proofs import Proofs, ProofState


class Freshness(Value):
    table_id: int
    nome: str
    loaded_when: datetime | None
    """The end of the last load that succeeded, even if it changed no row. No other action counts."""
    loaded_by: int | None
    """That run's id."""
    changed_when: datetime | None
    """When anything last changed its rows."""
    rows: int | None
    """None until a run has reached the table."""
    proof: ProofState


def freshness(tenant: TenantState) -> list[Freshness]:
    """Of each table that the caller sees."""
    known, proofs = figures_of(tenant).tables(), Proofs(tenant)
    return [
        Freshness(
            table_id=ref.id,
            nome=str(stored.body["nome"]),
            proof=proofs.of_table(ref.id),
            **known.get(ref.id, TableState())._asdict(),
        )
        for ref, stored in tenant.stored().items()
        if ref.kind == "table" and sees(tenant.actor, stored)
    ]


def figures_of(tenant: TenantState) -> Figures:
    return Figures(tenant.catalog.database, tenant.catalog.tenant)
