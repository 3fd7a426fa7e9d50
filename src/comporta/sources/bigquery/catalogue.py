"""A table as the API describes it, which scans no data and costs nothing."""

from typing import Any

from comporta.api.jobs import SourceColumn, SourceIndex, SourceTable


def source_table(resource: dict[str, Any]) -> SourceTable:
    columns = [
        SourceColumn(
            name=column["name"],
            type="ARRAY" if column.get("mode") == "REPEATED" else column["type"],
            nullable=column.get("mode") != "REQUIRED",
        )
        for column in resource.get("schema", {}).get("fields", ())
    ]
    # There are no indexes, but a filter on these spares a scan as one would.
    partitioning = resource.get("timePartitioning") or resource.get("rangePartitioning") or {}
    pruning = [[partitioning["field"]] if "field" in partitioning else [], resource.get("clustering", {}).get("fields")]
    return SourceTable(
        schema_name=resource["tableReference"]["datasetId"],
        name=resource["tableReference"]["tableId"],
        columns=columns,
        primary_key=resource.get("tableConstraints", {}).get("primaryKey", {}).get("columns", []),
        indexes=[SourceIndex(columns=names, unique=False) for names in pruning if names],
        view=resource.get("type") in ("VIEW", "MATERIALIZED_VIEW"),
        rows=int(resource.get("numRows", 0)) or None,
    )
