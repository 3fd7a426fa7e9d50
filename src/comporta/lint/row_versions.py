"""Whether a flow that goes by row versions sees every change to its rows."""

import re
from collections.abc import Iterator
from itertools import pairwise

from comporta.lint.outputs import Output
from comporta.lint.texts import Text, asking_texts, sweep_text
from comporta.model.bodies import at_node
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow, Graph, Node
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.row_versions import CHANGED
from comporta.model.sinks import sink_key
from comporta.model.sql.changed import MisplacedError, by_the_clock, changed_places
from comporta.model.sql.relations import relation_of
from comporta.model.sql.terms import Match, Relation
from comporta.model.sql.tokens import Dialect, tokens
from comporta.nodes.dependencies import row_inputs
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import sources

_CODE = "changed-refused"
_WRITTEN = "{" + CHANGED + "}"
_BEFORE_A_NAME = re.compile(r"(?:\b(?:FROM|JOIN)\s+|[\w.])\Z", re.IGNORECASE)


def settings(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if not asking_texts(ref, flow):
        return
    for sink, _id, table in resources.sinks(flow):
        if not sink_key(sink, table):
            text = _(
                "{changed} needs a unique key, or a changed row would be appended beside the old one. "
                "Give {table} key_type: unique and key_columns."
            )
            yield error(ref, ("load_type",), _CODE, text.format(changed=_WRITTEN, table=table.nome))
    if flow.lookback is not None:
        message = _("lookback has no meaning with {changed}, which sees late commits too. Remove it.", changed=_WRITTEN)
        yield error(ref, ("lookback",), _CODE, message)
    if flow.nodes.mentions("LastDataPoint"):
        message = _("LastDataPoint needs load_type_column, and {changed} goes without. Keep one.", changed=_WRITTEN)
        yield error(ref, ("load_type",), _CODE, message)
    if (keys := sweep_text(ref, flow, resources)) and (at := [x.start for x in keys.places if x.name == CHANGED]):
        yield _error(keys, at[0], _("the key query must give every key. Remove {changed}.", changed=_WRITTEN))


def queries(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for text in asking_texts(ref, flow):
        kind = node_kinds().get(text.node.kind) if text.node else None
        source = sources().get(kind.source or "") if kind and text.where[-1] == "SQL" else None
        start = next(place.start for place in text.places if place.name == CHANGED)
        if source is None or source.versions is None:
            able = ", ".join(sorted(each.node for each in sources().values() if each.versions))
            message = _(
                "{changed} works only in the SQL of {kinds}. Elsewhere, name a load_type_column.",
                changed=_WRITTEN,
                kinds=able,
            )
            yield _error(text, start, message)
            continue
        try:
            if not changed_places(_with_plain_names(text), source.dialect, source.versions == "named"):
                yield _error(text, start, _("{changed} is a condition. Take it out of its quotes.", changed=_WRITTEN))
        except MisplacedError as found:
            yield _error(text, found.offset, f"{found.cause} {found.advice}")


def _with_plain_names(text: Text) -> str:
    """The query with letters for the variables that are part of a name, as in `FROM se1{Empresa}0`."""
    sql = text.content
    for place in (each for each in text.places if each.name != CHANGED):
        if _BEFORE_A_NAME.search(sql[: place.start][-64:]) or re.match(r"[\w.]", sql[place.end : place.end + 1]):
            plain = re.sub(r"\W", "_", sql[place.start : place.end])
            sql = sql[: place.start] + plain + sql[place.end :]
    return sql


def _error(text: Text, offset: int, message: str) -> Finding:
    return text.warning(offset, _CODE, message).model_copy(update={"severity": "error"})


def later_nodes(output: Output) -> Iterator[Finding]:
    """Nodes that sum the rows that changed, join them, or compare them with the clock."""
    graph, asking = output.flow.nodes, [text.node for text in asking_texts(output.ref, output.flow)]
    for step in output.rows.groupings:
        is_later = not any(step.terms[0].sql is each.options.get("SQL") for each in asking if each)
        if is_later and any(CHANGED in each.variables for each in step.rows.conditions):
            text = _("{what} sees only the rows that changed. Compute it in another flow, from this one's table.")
            yield output.warning(step.terms[0], "partial-aggregate", text.format(what=step.terms[0].text))
    if (term := by_the_clock(output.rows)) and not any(term.sql is x.options.get("SQL") for x in asking if x):
        cause = _("{text} changes with the clock, and a row's version does not.", text=term.text)
        advice = _("Load the columns as they are, and compare them with the clock where the table is read.")
        yield output.warning(term, "partial-aggregate", f"{cause} {advice}")
    for index, node in enumerate(graph.processors):
        if node not in asking and any(x in asking for x in graph.upstream([node])) and _joins(graph, node):
            message = _(
                "{id} joins only the rows that changed, so a change on its other side reaches no other row. "
                "Join the tables in the source's query, or in another flow.",
                id=node.id,
            )
            yield warning(output.ref, at_node(index, "inputs"), "partial-join", message)


def _joins(graph: Graph, node: Node) -> bool:
    """Whether it looks rows up in an input. SQL may do so in its only input, or merely put several end to end."""
    inputs, sql = row_inputs(graph, node), str(node.options.get("SQL", ""))
    found = tokens(sql, dialect := Dialect())
    rows = relation_of(sql, found, dialect, {}, {}) if inputs else None
    if rows is None:
        return node.kind != "Union" and len(inputs) > 1
    matches = (each for each in rows.steps if isinstance(each, Match))
    terms = (each for term in (*rows.named.values(), *rows.filters) for each in term.walk())
    return (
        any(_has_input(each.kept) and _has_input(each.sought) for each in matches)
        or any(each.relation and _has_input(each.relation) for each in terms)
        or any(word.key in ("EXCEPT", "INTERSECT") and before.key != "*" for before, word in pairwise(found))
    )


def _has_input(rows: Relation) -> bool:
    return any(each.name for each in rows.tables)
