"""Whether a table's checks and row conditions can be parsed, and whether its flows give the checked columns."""

import re
from collections.abc import Iterator

from comporta.api.files import STAMPS
from comporta.columnar.parsing import mistake_in, plain_columns
from comporta.lint.access import unusable
from comporta.lint.outputs import FlowReader
from comporta.model.bodies import Where, leaves
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Check, Table
from comporta.model.sql.row_conditions import breaking, flaw
from comporta.model.variables import SYSTEM

BAD_CHECK, CHECK_COLUMN = "bad-check", "check-column"
_NO_COLUMNS = ("current_", "session_user", "user", "localtime", "checked", *STAMPS)
"""How the bare names start that DuckDB or the tenant supply."""


def place_of(index: int, check: Check) -> Where:
    return ("checks", index, "sql" if check.sql else "unique" if check.unique else "not_null")


def cannot_run(check: Check, reason: str) -> str:
    return _("the check {check} cannot run: {reason}", check=check, reason=reason)


def conditions(ref: Ref, table: Table, _all: ResourceSet) -> Iterator[Finding]:
    for index, check in enumerate(table.checks):
        if check.sql and (mistake := mistake_in(f"SELECT {breaking(check.sql)}")):
            # The closing bracket is not the user's.
            ends_early = (mistake.offset or 0) >= len(f"SELECT {breaking(check.sql)}") - 1
            reason = _("it ends too soon, or its brackets do not match.") if ends_early else f"{mistake.reason}."
            yield error(ref, place_of(index, check), BAD_CHECK, cannot_run(check, reason))
    for index, rule in enumerate(table.access or ()):
        if rule.rows and not flaw(rule.rows) and (mistake := mistake_in(f"SELECT ({rule.rows}\n)")):
            yield unusable(ref, index, f"{mistake.reason}.")


def columns(ref: Ref, table: Table, resources: ResourceSet) -> Iterator[Finding]:
    if not table.checks or not (given := _given(ref.id, resources)):
        return
    for index, check in enumerate(table.checks):
        named = plain_columns(f"SELECT {breaking(check.sql)}") if check.sql else check.not_null or check.unique
        for name in named:
            if not name.casefold().startswith(_NO_COLUMNS) and not is_mentioned(name, ref.id, resources):
                message = _("no flow gives the column {name}, so this check would fail the load.", name=name)
                yield warning(ref, place_of(index, check), CHECK_COLUMN, message + suggestion(name, given))


def is_mentioned(column: str, table: int, resources: ResourceSet) -> bool:
    """Whether the name stands anywhere in the nodes of a flow that loads the table."""
    nodes = (node for id in resources.writers(table) for node in resources.get(Flow, id).nodes.processors)
    texts = (f"{where[-1]} {value}" for node in nodes for where, value in leaves(node.options))
    return any(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", text, re.IGNORECASE) for text in texts)


def _given(table: int, resources: ResourceSet) -> list[str]:
    """The columns that its flows give, if their SQL lists them all."""
    names = []
    for id in resources.writers(table):
        flow = resources.get(Flow, id)
        if any(node.kind in ("Join", "AIExtract") for node in flow.nodes.processors):
            return []
        reader = FlowReader(Ref("flow", id), flow, resources)
        for rows in (reader.rows(sink) for sink, to, _table in resources.sinks(flow) if to == table):
            if rows.unnamed or any(each.name not in SYSTEM for text in reader.texts for each in text.places):
                return []
            names += [name.upper() for name in rows.named]
    return [] if any(name.startswith("#") for name in names) else names
