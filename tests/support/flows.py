"""A flow in memory, for what is told from its text alone."""

from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from tests.support.project import node, sink

FLOW = Ref("flow", 1)


def resources_with(nodes, load_type, column, key=(), kind="ExtractDuckDB", **body):
    """`nodes` may be just a query. The last one feeds the table."""
    nodes = [node("source", kind, Credential="erp", SQL=nodes)] if isinstance(nodes, str) else nodes
    nodes = [*nodes, sink(nodes[-1]["internalId"])]
    edges = [{"from": name, "to": each["internalId"]} for each in nodes for name in each["inputs"]]
    flow = {"nome": "f", "load_type": load_type, "load_type_column": column, **body}
    table = {"nome": "t", "key_type": "unique" if key else "duplicate", "key_columns": list(key)}
    flow["nodes"] = {"Processors": nodes, "Connections": edges}
    credential = {"nome": "erp", "key": "erp", "type": "duckdb", "config": {"path": "erp.duckdb"}}
    return ResourceSet({FLOW: flow, Ref("table", 1): table, Ref("credential", 1): credential})
