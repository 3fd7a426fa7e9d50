"""How fresh each table is. No table is opened to tell."""

from datetime import datetime

from comporta.catalog.figures import Figures, TableState
from comporta.model.values import Value
from comporta.tenant.desks.privacy import sees
from comporta.tenant.estate import Estate


class Freshness(Value):
    table_id: int
    nome: str
    loaded_when: datetime | None
    """The end of the last load that succeeded, even if it changed no row. An undo, a sweep or a repair is no load."""
    loaded_by: int | None
    """That run's id."""
    changed_when: datetime | None
    """When anything last changed its rows."""
    rows: int | None
    """None until a run has reached the table."""


def freshness(estate: Estate) -> list[Freshness]:
    """Of each table that the caller sees."""
    known = figures_of(estate).tables()
    return [
        Freshness(table_id=ref.id, nome=str(stored.body["nome"]), **known.get(ref.id, TableState())._asdict())
        for ref, stored in estate.stored().items()
        if ref.kind == "table" and sees(estate.actor, stored)
    ]


def figures_of(estate: Estate) -> Figures:
    return Figures(estate.catalog.database, estate.catalog.tenant)
