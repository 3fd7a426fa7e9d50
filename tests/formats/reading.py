"""Runs a file node alone, as the engine would, but without a workspace to slow a great many cases."""

from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa

from comporta.api.cancellation import Cancellation
from comporta.columnar.outputs import node_output
from comporta.columnar.runtime import Runtime
from comporta.columnar.types import type_name
from comporta.model.codes import is_doubt
from comporta.nodes.registry import node_kinds
from tests.support.project import ZONE


@dataclass
class Read:
    home: Path
    runtime: Runtime
    table: pa.Table = None
    known_columns: tuple = ()
    lines: list = field(default_factory=list)
    warnings: dict = field(default_factory=dict)
    doubts: set = field(default_factory=set)

    def log(self, line):
        self.lines.append(line)

    def warn(self, code, message, doubt=None):
        self.warnings[code] = message
        if is_doubt(code) if doubt is None else doubt:
            self.doubts.add(code)

    @property
    def rows(self):
        return [tuple(row.values()) for row in self.table.to_pylist()]

    @property
    def types(self):
        return {each.name: type_name(each.type) for each in self.table.schema}


def read(folder, kind, **options):
    result, kind = Read(folder, Runtime(ZoneInfo(ZONE), folder, Cancellation())), node_kinds()[kind]
    with kind.run(kind.options(**options), [], result) as stream:
        stream = node_output(stream, True, result.warn)
        result.table = pa.Table.from_batches(stream.batches, stream.schema)
    result.table.validate(full=True)
    return result


def read_csv(folder, data, **options):
    (folder / "a.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return read(folder, "ExtractStaticCSV", Path="a.csv", **options)
