"""Has an executor run the slices of a query, and makes of their results what one reader would have given."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from pyarrow import fs

from comporta.api.executors import Post
from comporta.api.files import DataFile, Folder
from comporta.columnar.stream import Stream
from comporta.columnar.types import STAMP_FIELDS
from comporta.engine.connections import Connections
from comporta.engine.context import Context
from comporta.engine.session import Access, Session
from comporta.engine.sinks import Sinks
from comporta.engine.slice_notes import tell, with_whole_sizes
from comporta.engine.slices import Refit, Slice, Sliced, file_batches, run_refit, run_slice
from comporta.engine.split import Ranges, WholeError, ranges
from comporta.engine.stage import Terms, Written
from comporta.model.errors import SourceError
from comporta.model.i18n import _, language, number, rows
from comporta.nodes.database_query import DatabaseQuery
from comporta.nodes.registry import node_kinds


def note_unsplit(sinks: Sinks, session: Session) -> None:
    """Whoever asks for a cluster is told which nodes do not use it."""
    for node in sinks.needed if session.host.executor.remote else ():
        kind = node_kinds()[node.kind]
        if "SplitBy" in kind.options.known_keys():
            if not node.options.get("SplitBy"):
                session.log(f"{node.id}: " + _("Read on this machine: it has no SplitBy."))
        elif node not in sinks.nodes:
            session.log(f"{node.id}: " + _("Runs on this machine: {kind} is not split.", kind=kind.name))


def split(
    sinks: Sinks, connections: Connections, access: Access, context: Context, asked: DatabaseQuery
) -> Stream | None:
    terms = sinks.fed_straight(context) if asked.alone else ()
    try:
        with ranges(connections, access, context, asked, sinks.keys_after(context.node), sinks.cursor) as plan:
            folder = _folder(context, plan, bool(terms))
            results = _run(context, asked, plan, folder, terms)
        schema = _schema(results, context)
    except WholeError as reason:
        if context.session.host.executor.remote:
            context.log(_("Read in one piece, on this machine: {reason}.", reason=reason))
        else:
            context.log(_("Read in one piece: {reason}.", reason=reason))
        return None
    total = sum(each.rows for each in results)
    if plan.snapshot and total != plan.rows:
        raise SourceError(
            _("the query has {counted}, and its ranges gave {read}.", counted=rows(plan.rows), read=rows(total)),
            _(
                "Its table was truncated or rewritten meanwhile, or it reads something that no snapshot holds, "
                "such as a foreign table or the clock. Run again, or remove SplitBy."
            ),
        )
    context.log(_("Rows in each range: {counts}.", counts="; ".join(number(each.rows) for each in results)))
    tell([each.notes for each in results], context.warn, context.log)
    if not terms:
        return Stream(schema, _in_order([file for each in results for file in each.written[0].files], schema, folder))
    parts = _refitted(results, schema, context, plan, folder)
    sinks.take(context.node, total, {each.sink.node: [part[at] for part in parts] for at, each in enumerate(terms)})
    return Stream(schema, iter(()))


def _unannounced(_file: DataFile) -> None:
    """An agent sends off a file that is announced, so one that may be read again is not, until it is final."""


def _folder(context: Context, plan: Ranges, staged: bool) -> Folder:
    host = context.session.host
    if not (staged or plan.executor.remote):
        # Not a plain local one, whose files would be written out to the disk at once.
        (host.scratch / "slices").mkdir(exist_ok=True)
        return Folder(fs.SubTreeFileSystem(host.scratch.as_posix(), fs.LocalFileSystem()), "slices", _unannounced)
    return replace(host.staging, written=_unannounced) if plan.unsized or plan.executor.remote else host.staging


def _run(
    context: Context, asked: DatabaseQuery, plan: Ranges, folder: Folder, terms: tuple[Terms, ...]
) -> list[Sliced]:
    session, visit, node = context.session, plan.access.visit, context.node.id
    facts = {"rows": rows(plan.rows), "count": len(plan.queries), "column": asked.split_by, "at_once": plan.at_once}
    if plan.executor.remote:
        context.log(_("Reading {rows} in {count} ranges of {column}, {at_once} at once, on the cluster.", **facts))
    else:
        context.log(_("Reading {rows} in {count} ranges of {column}, {at_once} at once.", **facts))
    zone, before = context.zone.key, session.read.get(node, 0)
    place = (zone, language(), visit.home, visit.runtime.reach)
    common = (plan.snapshot, visit.timeout, visit.window, *place, asked.label, folder, terms)
    slices = [Slice(plan.access.login, sql, *common) for sql in plan.queries]
    post = Post(context.scratch, context.runtime.cancellation, lambda read: session.progress(node, before + read))
    return plan.executor.map(run_slice, slices, plan.at_once, post)


def _schema(results: list[Sliced], context: Context) -> pa.Schema:
    telling = [each for each in results if each.rows] or results
    schema = with_whole_sizes(telling[0].schema, [each.notes for each in telling], context.runtime)
    for each in telling:
        types = [schema.types[at] if at in each.notes.widest else type for at, type in enumerate(each.schema.types)]
        if (each.schema.names, types) != (schema.names, schema.types):
            raise WholeError(_("the ranges came with different types of columns"))
    return schema


def _in_order(files: list[DataFile], schema: pa.Schema, folder: Folder) -> Iterator[pa.RecordBatch]:
    for file in files:
        yield from file_batches(file, schema, folder)
        folder.filesystem.delete_file(file.path)


def _refitted(
    results: list[Sliced], schema: pa.Schema, context: Context, plan: Ranges, folder: Folder
) -> list[list[Written]]:
    """Each slice's part for each sink, in files of the one schema."""
    stamped = pa.schema([*schema, *STAMP_FIELDS])
    odd = [file for each in results if each.schema != schema for part in each.written for file in part.files]
    post = Post(context.scratch, context.runtime.cancellation, lambda _rows: None)
    refits = [Refit(file, stamped, folder) for file in odd]
    if refits:
        context.log(_("Files to write again with the decimals of the whole query: {count}.", count=number(len(refits))))
    made = plan.executor.map(run_refit, refits, plan.at_once, post) if refits else []
    anew = {file.path: files for file, files in zip(odd, made, strict=True)}
    for path in anew:
        folder.filesystem.delete_file(path)

    def final(part: Written) -> Written:
        files = [new for file in part.files for new in anew.get(file.path, [file])]
        for file in files if folder.written is _unannounced else ():
            context.session.host.staging.written(file)
        return replace(part, files=files)

    return [[final(part) for part in each.written] for each in results]
