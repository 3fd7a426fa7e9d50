"""The sinks of one load, and what has been staged for each."""

from datetime import datetime, tzinfo

from comporta.api.jobs import LoadJob, Staged
from comporta.columnar.stream import Stream, drain
from comporta.engine.configurators import window_of
from comporta.engine.context import Context
from comporta.engine.cursor_span import CursorSpan
from comporta.engine.readers import Reader
from comporta.engine.stage import Stager, Terms, Written, span_of
from comporta.model.cursors import lowest
from comporta.model.flow import Flow, Node
from comporta.nodes import dependencies


class Sinks:
    def __init__(self, job: LoadJob, flow: Flow, started_at: datetime) -> None:
        self._job, self._flow, self.started_at = job, flow, started_at
        self._sinks = {sink.node: sink for sink in job.sinks}
        self._sliced: dict[str, list[Written]] = {}
        self.nodes = [node for node in flow.nodes.sinks if node.id in self._sinks]
        self.needed = dependencies.needed(flow.nodes, self.nodes)
        self.cursor = flow.cursor_column
        self.part = job.cursor.part
        self._spans: dict[str, CursorSpan] = {}
        """The cursor spans of the sinks, and of the nodes whose slices staged their rows."""
        self.staged: dict[str, Staged] = {}
        self.rows: dict[str, int] = {}
        """The row counts of the nodes whose rows were staged and not passed on."""

    def stage(self, context: Context, stream: Stream) -> Stream:
        terms = self._terms(context.node, context)
        if stream.schema.names:
            stager = Stager(terms, stream.schema, context.zone)
            parts = [*self._sliced.get(context.node.id, []), stager.write(stream, context.session.host.staging)]
            staged = stager.staged(parts, context.warn)
            self._spans[context.node.id] = span_of(parts)
        else:
            drain(stream)
            staged = Staged(table_id=terms.sink.table_id, columns=[], files=[], rows_in=0, discarded=0)
        self.staged[context.node.id], self.rows[context.node.id] = staged, staged.rows_in - staged.discarded
        return Stream(stream.schema, iter(()))

    def keys_after(self, node: Node) -> list[str]:
        """The key columns of the tables that its rows reach."""
        fed = [sink for sink in self.nodes if node in self._flow.nodes.upstream([sink])]
        return [column for sink in fed for column in self._sinks[sink.id].key]

    def key_after(self, node: Node) -> str:
        """The one key column of the tables that its rows reach. Empty if they have none, or several."""
        keys = set(map(str.casefold, self.keys_after(node)))
        return keys.pop() if len(keys) == 1 else ""

    def watch(self, reader: Reader, stream: Stream, zone: tzinfo) -> Stream:
        """Has the reader learn how far its rows go."""
        if reader.node.id in self._spans:
            reader.span = self._spans[reader.node.id]
            return stream
        return reader.watch(stream, self.cursor or "", self.key_after(reader.node), self.started_at, zone)

    def arrived(self) -> CursorSpan:
        """The span of the sink that is furthest behind."""
        spans = [span for node in self.nodes if (span := self._spans.get(node.id)) and span.greatest is not None]
        least = lowest(*(span.greatest for span in spans)) if spans else None
        return next((span for span in spans if span.greatest == least), CursorSpan())

    def fed_straight(self, context: Context) -> tuple[Terms, ...]:
        """The sinks that read the node, if nothing else does."""
        readers = [node for node in self.needed if context.node in dependencies.row_inputs(self._flow.nodes, node)]
        only_sinks = all(node.id in self._sinks for node in readers)
        return tuple(self._terms(node, context) for node in readers) if only_sinks else ()

    def take(self, feeder: Node, rows: int, parts: dict[str, list[Written]]) -> None:
        """Records what the feeder's slices staged, by sink."""
        self.rows[feeder.id] = rows
        self._sliced |= parts
        self._spans[feeder.id] = span_of(next(iter(parts.values())))

    def _terms(self, sink: Node, context: Context) -> Terms:
        """The sink's terms. Any node's context will do, since the window is the same for all that take or give rows."""
        job, window = self._job, window_of(context.rendering.values)
        stamps = (job.flow_id, job.agent_id, job.run_id, self.started_at)
        return Terms(self._flow, self._sinks[sink.id], window, *stamps, job.cursor.empty and not self.part)
