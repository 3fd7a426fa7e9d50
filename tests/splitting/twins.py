"""Loads one query twice, in ranges and whole, into two tables that must come out alike."""

from tests.support.project import node, sink


def log(project, record):
    return "\n".join(map(str, project("flow", "logs", f"flow:{record['flowId']}", "--job", record["jobId"])["lines"]))


def contents(project, table):
    """The rows as text, which tells NaN, and the scale of a decimal."""
    data = project.arrow(table)
    return sorted(map(repr, data.select([name for name in data.column_names if name[0] != "_"]).to_pylist()))


def twins(project, sql, column="id", slices=4, key=(), after=(), context=None, kind="ExtractPostgreSQL", **flow):
    """Gives the split run's record, and its log. `after` are nodes between the extractor and the sink."""
    options = {"Credential": "erp", "SQL": sql, **flow.pop("options", {})}
    flow["column"] = flow.pop("load_column", None)
    for id, tuning in ((1, {"SplitBy": column, "Slices": slices}), (2, {})):
        nodes = [node("source", kind, **options, **tuning), *after]
        project.table(*key, id=id)
        project.flow([*nodes, sink(nodes[-1]["internalId"], id)], id=id, **flow)
    project("push")
    split, whole = project.run(context), project.run(context, flow=2)
    assert project.types(1) == project.types(2)
    assert contents(project, 1) == contents(project, 2)
    for name in ("status", "rowsIn", "rowsOut", "discarded", "warnings"):
        assert split[name] == whole[name]
    assert figures(split) == figures(whole)
    return split, log(project, split)


def figures(record):
    return {each["id"]: each["rows"] for each in record["nodes"]}
