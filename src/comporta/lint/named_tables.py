"""Whether the tables that SQL nodes and key queries name are the tenant's."""

from collections.abc import Iterator

from comporta.lint.texts import Text, node_texts, sweep_text
from comporta.model.errors import suggestion
from comporta.model.findings import Finding
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.table_names import Mention
from comporta.model.sql.tokens import DUCKDB, first_write
from comporta.model.table_reads import flow_mentions, node_mentions, sweep_mentions

_DUCKDB_OWN = ("duckdb_", "pg_", "sqlite_", "pragma_")


def known(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if not flow_mentions(flow):
        return
    for text in node_texts(ref, flow):
        if text.node and text.where[-1] == "SQL":
            for mention in node_mentions(text.node):
                if message := _fault(mention, text, flow, resources):
                    # Statements may make a table in ways that tokens do not show, and a variable may name an input.
                    is_sure = not (text.node.inputs or first_write(text.content, DUCKDB) or mention.is_variable)
                    code = "incomplete" if is_sure else "unknown-table"
                    yield text.warning(mention.start, code, f"{text.node.id}: " + message)
    for mention in sweep_mentions(flow):
        if (query := sweep_text(ref, flow, resources)) and (message := _fault(mention, query, flow, resources)):
            yield query.warning(mention.start, "incomplete", "key_sweep: " + message)


def _fault(mention: Mention, text: Text, flow: Flow, resources: ResourceSet) -> str | None:
    name, inputs = mention.name, [each.id for each in flow.nodes.inputs(text.node)] if text.node else []
    if mention.is_variable:
        value = str(resources.plain_values(flow, resources.own_agent(flow)).get(name[1:-1].removesuffix(":raw"), ""))
        # It may hold a subquery, or the name of an input.
        may_be_other = value.startswith("(") or (inputs and not resources.called_in_sql(value))
        cause = _(
            "{name} is made by a variable, and so names none of the tenant's tables: lineage, order and access "
            "follow the text. Write the table's name out.",
            name=name,
        )
        return None if may_be_other else cause
    if len(ids := resources.called_in_sql(name)) > 1:
        names = ", ".join(f'"table:{id}"' for id in ids)
        return _("several tables are called {name}.", name=name) + " " + _("Write one of {names}.", names=names)
    if ids or name.casefold().startswith(_DUCKDB_OWN):
        return None
    if text.node and flow.nodes.find(name) not in (None, text.node):
        return _("no table is called {name}. To read the node of that name, add it to inputs.", name=name)
    tables = [each.nome for each in resources.readable_tables.values()]
    advice = suggestion(
        name, [*tables, *inputs], advise(_("See the tables with: comporta list table"), _("Check its name."), "tables")
    )
    return _("no table is called {name}.", name=name) + advice
