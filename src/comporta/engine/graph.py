"""Runs a flow's nodes by pulling rows from its ends."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from comporta.api.records import NodeFigures
from comporta.columnar.spool import Spool
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.engine.outputs import node_output
from comporta.engine.session import Session
from comporta.engine.variables import render_options, warn_of
from comporta.model.errors import CancelledError, InvalidError, explain
from comporta.model.flow import SINK, Graph, Node
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.values import digest
from comporta.model.variables import SYSTEM, Rendering, plain
from comporta.nodes.registry import node_kinds
from comporta.sources.source import Connection

Stage = Callable[["Context", Stream], Stream]


@dataclass(frozen=True)
class Context:
    """The NodeContext of one node."""

    node: Node
    session: Session
    limit: int | None
    stager: Stage

    @property
    def bench(self) -> Workbench:
        return self.session.bench

    def connect(self, credential: str, source: str, timeout: float | None) -> AbstractContextManager[Connection]:
        return self.session.connect(credential, source, timeout)

    def stage(self, stream: Stream) -> Stream:
        return self.stager(self, stream)

    def warn(self, code: str, message: str) -> None:
        self.session.warn(code, f"{self.node.id}: {message}")

    def log(self, line: str) -> None:
        self.session.log(f"{self.node.id}: {line}")


@dataclass(frozen=True)
class _Input:
    id: str
    open: Callable[[], Stream]


class GraphRun:
    """Leaving it closes whatever its nodes still hold."""

    def __init__(self, graph: Graph, ends: list[Node], variables: dict[str, Any], session: Session, stage: Stage):
        self._graph, self._variables, self._session, self._stage = graph, variables, session, stage
        self._nodes = graph.upstream(ends)
        self._readers = Counter(feeder.id for node in self._nodes for feeder in graph.inputs(node))
        self._spools: dict[str, Spool] = {}
        self._renderings: dict[str, Rendering] = {}
        self._rows: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._clock = time.perf_counter()
        self._running: list[str] = []
        self._blamed: BaseException | None = None
        self._held = ExitStack()

    def __enter__(self) -> GraphRun:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._held.close()

    def open(self, node: Node, limit: int | None = None) -> Stream:
        if self._readers[node.id] < 2:
            return self._start(node, limit)
        if node.id not in self._spools:
            self._spools[node.id] = self._session.bench.spool(self._start(node, limit))
        return self._spools[node.id].read()

    def figures(self) -> list[NodeFigures]:
        return [
            NodeFigures(id=node.id, kind=node.kind, rows=self._rows[node.id], duration=round(seconds * 1000))
            for node in self._nodes
            if (seconds := self._seconds.get(node.id)) is not None
        ]

    def uses(self, variable: str) -> bool:
        return any(variable in rendering.used for rendering in self._renderings.values())

    def definitions(self) -> dict[str, str]:
        """For each node that is no sink, a hash of what decides its rows, blind to its name, layout and comments."""
        hashes = {}
        for node in self._nodes:
            if node.kind != SINK and (rendering := self._renderings.get(node.id)):
                values = {name: plain(self._variables[name]) for name in rendering.used - SYSTEM}
                hashes[node.id] = digest([node.kind, rendering.essence, values])
        return hashes

    def _start(self, node: Node, limit: int | None) -> Stream:
        kind = node_kinds()[node.kind]
        context = Context(node, self._session, limit, self._stage)
        inputs = [_Input(feeder.id, partial(self.open, feeder)) for feeder in self._graph.inputs(node)]
        held = self._held.enter_context(ExitStack())
        with self._inside(node, held):
            stream = held.enter_context(kind.run(self._options(context), inputs, context))
            stream = node_output(stream, kind.extractor, context.warn)
        return Stream(stream.schema, self._counted(node, stream.batches, held))

    def _options(self, context: Context) -> Any:
        kind = node_kinds()[context.node.kind]
        rendering = self._renderings[context.node.id] = Rendering(self._variables)
        known = {key: value for key, value in context.node.options.items() if key in kind.options.known_keys()}
        options, found = problems(kind.options, render_options(known, kind.landings, rendering), "options")
        if options is None:
            raise InvalidError(found[0].message, _("Check the variables in the node's options."))
        warn_of(rendering, context.warn)
        return options

    def _counted(self, node: Node, batches: Iterator[pa.RecordBatch], held: ExitStack) -> Iterator[pa.RecordBatch]:
        while True:
            with self._inside(node, held):
                self._session.host.cancellation.check()
                if (batch := next(batches, None)) is None:
                    held.close()
                    return
            self._rows[node.id] += batch.num_rows
            self._session.host.progress(node.id, self._rows[node.id])
            yield batch

    @contextmanager
    def _inside(self, node: Node, held: ExitStack) -> Iterator[None]:
        """Time spent inside is the node's, and so is an error that none of its inputs has claimed."""
        self._tick()
        self._running.append(node.id)
        try:
            with ExitStack() as on_error:
                # The node sees its own failure, and may word it.
                on_error.push(held)
                yield
                on_error.pop_all()
        except Exception as error:
            if error is self._blamed or isinstance(error, CancelledError):
                raise
            self._blamed = worded = explain(error)
            worded.cause = _("node {id}: {cause}", id=node.id, cause=worded.cause)
            if worded is error:
                raise
            raise worded from error
        finally:
            self._tick()
            self._running.pop()

    def _tick(self) -> None:
        before, self._clock = self._clock, time.perf_counter()
        if self._running:
            self._seconds[self._running[-1]] = self._seconds.get(self._running[-1], 0) + self._clock - before
