"""The sinks of one load, and what has been staged for each."""

from collections import deque
from datetime import datetime

from comporta.api.jobs import LoadJob, Staged
from comporta.columnar.stream import Stream
from comporta.engine.configuring import window_of
from comporta.engine.context import Context
from comporta.engine.stage import Stager, Terms, Written
from comporta.model.flow import Flow, Node
from comporta.nodes import wiring


class Sinks:
    def __init__(self, job: LoadJob, flow: Flow, started_at: datetime) -> None:
        self._job, self._flow, self.started_at = job, flow, started_at
        self._sinks = {sink.node: sink for sink in job.sinks}
        self._sliced: dict[str, list[Written]] = {}
        self.nodes = [node for node in flow.nodes.sinks if node.id in self._sinks]
        self.needed = wiring.needed(flow.nodes, self.nodes)
        self.cursor = flow.load_type_column if flow.load_type == "Incremental" else None
        self.staged: dict[str, Staged] = {}
        self.rows: dict[str, int] = {}
        """Of the nodes whose streams do not show them."""

    def stage(self, context: Context, stream: Stream) -> Stream:
        terms = self._terms(context.node, context)
        if stream.schema.names:
            stager = Stager(terms, stream.schema, context.zone)
            parts = [*self._sliced.get(context.node.id, []), stager.write(stream, context.session.host.staging)]
            staged = stager.staged(parts, context.warn)
        else:
            deque(stream.batches, maxlen=0)
            staged = Staged(table_id=terms.sink.table_id, columns=[], files=[], rows_in=0, discarded=0)
        self.staged[context.node.id], self.rows[context.node.id] = staged, staged.rows_in - staged.discarded
        return Stream(stream.schema, iter(()))

    def keys_after(self, node: Node) -> list[str]:
        """The key columns of the tables that its rows reach."""
        fed = [sink for sink in self.nodes if node in self._flow.nodes.upstream([sink])]
        return [column for sink in fed for column in self._sinks[sink.id].key]

    def fed_straight(self, context: Context) -> tuple[Terms, ...]:
        """The sinks that read the node, if nothing else does."""
        readers = [node for node in self.needed if context.node in wiring.row_inputs(self._flow.nodes, node)]
        only_sinks = all(node.id in self._sinks for node in readers)
        return tuple(self._terms(node, context) for node in readers) if only_sinks else ()

    def take(self, feeder: Node, rows: int, parts: dict[str, list[Written]]) -> None:
        """What the feeder's slices staged, by sink."""
        self.rows[feeder.id] = rows
        self._sliced |= parts

    def _terms(self, sink: Node, context: Context) -> Terms:
        """The window is the same for every node that takes or gives rows."""
        job, window = self._job, window_of(context.rendering.values)
        return Terms(self._flow, self._sinks[sink.id], window, job.flow_id, job.agent_id, job.run_id, self.started_at)
