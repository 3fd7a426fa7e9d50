"""How a sink writes to its table. A datalake table takes its key and its partitions from the sink."""

from dataclasses import dataclass
from typing import Literal

from comporta.model.flow import Flow, Node
from comporta.model.loads import MODES, WriteMode
from comporta.model.resources import Table

Period = Literal["DAY", "MONTH", "YEAR"]
PERIODS: tuple[Period, ...] = ("DAY", "MONTH", "YEAR")


@dataclass(frozen=True)
class Partitioning:
    """No file holds rows of two periods."""

    column: str
    period: Period


def is_differential(sink: Node, table: Table) -> bool:
    keys = sink.options.get("PrimaryKeys")
    return table.table_type == "datalake" and isinstance(keys, list) and bool(keys)


def sink_key(sink: Node, table: Table) -> list[str]:
    return list(map(str, sink.options["PrimaryKeys"])) if is_differential(sink, table) else table.key


def sink_mode(flow: Flow, sink: Node, table: Table) -> WriteMode:
    mode = flow.mode(unique=table.unique)
    return "upsert" if MODES[mode].only_adds and is_differential(sink, table) else mode


def sink_partitioning(flow: Flow, sink: Node, table: Table) -> Partitioning | None:
    column = table.partition_column or flow.load_type_column
    period = next((each for each in PERIODS if each == sink.options.get("PartitionType")), None)
    return Partitioning(column, period) if table.table_type == "datalake" and column and period else None
