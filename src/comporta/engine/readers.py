"""The readers of an Incremental flow: where each extractor starts on each database, and how far it got."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from comporta.api.jobs import FlowJob
from comporta.columnar.stream import Stream, find_column, watched
from comporta.engine.cursor_span import CursorSpan, cursor_kind
from comporta.model.cursors import Reading, Start
from comporta.model.flow import Flow, Graph, Node
from comporta.model.i18n import _
from comporta.model.writer_state import NullRows, Position
from comporta.nodes.registry import node_kinds
from comporta.sources.transactions import OpenTransactions

_COMPARED = re.compile(r"""(\w+)["`\]]?\s*>=?\s*'?\{LastDataPoint\}""")


@dataclass
class Reader:
    node: Node
    start: Start
    own: bool
    """It may start at its own cursor, and not at the lowest of all."""
    span: CursorSpan | None = None
    """None if its rows do not show the cursor."""
    nulls: NullRows | None = None
    """As the source counted them, where they were not all read."""
    reads_ties: bool = True
    open: str | None = None
    ended: list[str] = field(default_factory=list)

    def note_transactions(self, found: OpenTransactions) -> None:
        self.open, self.ended = found.mark, list(filter(found.ended, self.start.marks))

    def watch(self, stream: Stream, column: str, key: str, started_at: datetime, zone: tzinfo) -> Stream:
        # The cursor column may get its name in a later node.
        compared = _COMPARED.findall(str(self.node.options.get("SQL")))
        names = [find_column(each, stream.schema.names) for each in (column, *compared[: len(compared) == 1])]
        name, keyed = next(filter(None, names), None), find_column(key, stream.schema.names)
        if name is None or cursor_kind(stream.schema.field(name).type) is None:
            return stream
        span = self.span = CursorSpan()
        return watched(stream, lambda batch: span.add(batch[name], batch[keyed] if keyed else None, started_at, zone))


class Readers:
    def __init__(self, job: FlowJob, flow: Flow) -> None:
        self._cursor, self._graph = job.cursor, flow.nodes
        extractors = [node for node in flow.nodes.processors if _is_extractor(node)]
        self._direct = [node for node in extractors if node.mentions("LastDataPoint")]
        self._sole = sole[0].id if len(sole := self._direct or extractors) == 1 else None
        self._all: dict[str, Reader] = {}

    def of(self, node: Node, database: str = "") -> Reader:
        """The node's reader of that database. A flow's only reader has no name, so that its node may be renamed."""
        name = ("" if node.id == self._sole else node.id) + (database and f"@{database}")
        if name not in self._all:
            starts = self._cursor.readers
            start = Start(position=Position(value=self._cursor.value)) if starts is None else starts.get(name, Start())
            own = node in self._direct and not _meets_another(self._graph, node, self._direct)
            self._all[name] = Reader(node, start, own)
        return self._all[name]

    def readings(
        self, follows: Callable[[Node], bool], arrived: CursorSpan, warn: Callable[[str, str], None]
    ) -> dict[str, Reading]:
        """How far each reader got that `follows` the cursor. One without a span takes `arrived`, that of the sinks."""
        readers = {name: each for name, each in self._all.items() if follows(each.node)}
        # A node that reads several databases is no reader itself.
        readers = {name: each for name, each in readers.items() if not any(x.startswith(f"{name}@") for x in readers)}
        readings = {}
        for name, reader in readers.items():
            span, open = reader.span, reader.open
            if span is None or (span.kind and arrived.kind and span.kind != arrived.kind):
                # Another reader may have read later, and brought a greater value.
                span, open = arrived, open if len(readers) == 1 else None
                if len(readers) > 1 and arrived.kind in ("number", "text"):
                    warn("cursor-shared", _shared(reader.node))
            nulls = reader.nulls or span.null_rows
            readings[name] = Reading(
                greatest=span.greatest, nulls=nulls, open=open, ended=reader.ended, reads_ties=reader.reads_ties
            )
        return readings or {"": Reading(greatest=arrived.greatest)}


def _shared(node: Node) -> str:
    return _(
        "{id}: its rows lack the cursor column, so it shares one cursor with other sources, and new rows of the one "
        "that is behind would be missed. Have its query give that column under the name in load_type_column.",
        id=node.id,
    )


def _is_extractor(node: Node) -> bool:
    return (kind := node_kinds().get(node.kind)) is not None and kind.extractor


def _meets_another(graph: Graph, node: Node, readers: list[Node]) -> bool:
    """Whether its rows meet another reader's in a node such as a Join, where both sides must cover the same span."""
    for meeting in (each for each in graph.processors if each.kind != "Union" and len(each.inputs) > 1):
        sides = [[each for each in graph.upstream([feeder]) if each in readers] for feeder in graph.inputs(meeting)]
        if any(node in side for side in sides) and sum(map(bool, sides)) > 1:
            return True
    return False
