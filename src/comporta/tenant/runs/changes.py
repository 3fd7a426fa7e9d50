"""What has changed since a writer's rows were read, so that they must be read again."""

from comporta.api.jobs import LoadResult
from comporta.model.i18n import _, later
from comporta.tenant.runs.request import RunSpec
from comporta.tenant.runs.writer import Writer

_CAUSES = {
    "query": later("the query, or a variable in it, changed"),
    "key": later("the key changed"),
    "address": later("the source's address changed"),
    "columns": later("the source's columns changed"),
    "tables": later("a table lacks the rows that the flow's others have"),
    "unknown": later("nothing tells how the stored rows were read"),
}
OTHER_ROWS = frozenset({"query", "key", "address"})
"""After these, a stored row that the source lacks may be history or a leftover."""


def what_changed(spec: RunSpec, writer: Writer, result: LoadResult) -> list[str]:
    state = writer.state
    if not (any(writer.filled) or state.days.loaded):
        return []
    if not state.definition:
        # A window's days can be told from the rows. A settled cursor cannot.
        return ["unknown"] if result.uses_cursor else []
    changed = {name for name in _CAUSES if state.definition.get(name) != result.definition.get(name)}
    if not all(writer.filled) and (state.filled or state.tables != [each.id for each in spec.targets]):
        changed.add("tables")
    return [name for name in _CAUSES if name in changed]


def described(changed: list[str]) -> str:
    return "; ".join(_(_CAUSES[name]) for name in changed)
