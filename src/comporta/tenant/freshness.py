"""How fresh each table is. No table is opened to tell."""

from datetime import datetime

from comporta.catalog.figures import Figures, TableState
from comporta.model.values import Value
from comporta.tenant.desks.privacy import sees
from comporta.tenant.estate import Estate
from comporta.tenant.proofs import Proofs, ProofState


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


def freshness(estate: Estate) -> list[Freshness]:
    """Of each table that the caller sees."""
    known, proofs = figures_of(estate).tables(), Proofs(estate)
    return [
        Freshness(
            table_id=ref.id,
            nome=str(stored.body["nome"]),
            proof=proofs.of_table(ref.id),
            **known.get(ref.id, TableState())._asdict(),
        )
        for ref, stored in estate.stored().items()
        if ref.kind == "table" and sees(estate.actor, stored)
    ]


def figures_of(estate: Estate) -> Figures:
    return Figures(estate.catalog.database, estate.catalog.tenant)
