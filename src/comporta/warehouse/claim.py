"""A prefix on S3 belongs to one tenant of one site, which a marker in it names."""

import uuid
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError
from pyarrow import fs

from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.warehouse.bucket import Bucket
from comporta.warehouse.storage import CLAIM, Storage

_SCHEMA = pa.schema([("n", pa.int64())])
_FIRST_ENTRY = f"{CLAIM}/_delta_log/{0:020}.json"
_TRIAL = "trial-"
_ONCE = CommitProperties(max_commit_retries=0)


def claim(storage: Storage) -> None:
    """Prove that the store will do, and take the prefix. It may be asked again after a failure."""
    if (bucket := storage.bucket) is None:
        return
    filesystem, uri = storage.filesystem, f"{storage.uri}/{CLAIM}"
    with bucket.reaching():
        options = bucket.delta_options
        if storage.tag(f"{storage.root}/{_FIRST_ENTRY}") is None:
            _require_unused(storage)
            _prove_swap(storage, bucket)
            # Of two sites that come at once, the conditional put lets one make this table.
            with suppress(DeltaError):
                DeltaTable.create(uri, _SCHEMA, name=storage.owner, storage_options=options, commit_properties=_ONCE)
        if DeltaTable(uri, storage_options=options).metadata().name != storage.owner:
            raise _taken(storage.uri)
        filesystem.open_output_stream(storage.marker).close()


def _require_unused(storage: Storage) -> None:
    filesystem = storage.filesystem
    # What a killed trial of ours left is no one's.
    trials = f"{storage.root}/_staging/{_TRIAL}"
    if found := next((path for path in _files(filesystem, storage.root) if not path.startswith(trials)), None):
        raise RefusedError(
            _("{uri} is not empty: it holds {name}.", uri=storage.uri, name=found.removeprefix(f"{storage.root}/")),
            _("Give the warehouse a prefix of its own."),
        )
    outer = storage.root
    while outer := outer.rpartition("/")[0]:
        # The keys may be good for this prefix alone.
        with suppress(OSError):
            if filesystem.get_file_info(f"{outer}/{_FIRST_ENTRY}").is_file:
                raise _taken(f"s3://{outer}")


def _files(filesystem: fs.FileSystem, folder: str) -> Iterator[str]:
    """Lists files folder by folder, since there may be millions. Some stores go on listing an emptied folder."""
    for found in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True)):
        if found.is_file:
            yield found.path
        else:
            yield from _files(filesystem, found.path)


def _prove_swap(storage: Storage, bucket: Bucket) -> None:
    """Two writers make one table, the second while the first is under way. The store must refuse the first."""
    name = _TRIAL + uuid.uuid4().hex
    path, uri, options = f"{storage.root}/_staging/{name}", f"{storage.uri}/_staging/{name}", bucket.delta_options
    entry, rival = f"{path}/_delta_log/{0:020}.json", list[bytes]()

    def read() -> bytes:
        with storage.filesystem.open_input_stream(entry) as source:
            return bytes(source.read())

    def overtaken() -> Iterator[pa.RecordBatch]:
        # Delta Lake has looked by now, so only the store can tell it.
        with storage.filesystem.open_output_stream(entry) as output:
            output.write(rival[0])
        yield pa.record_batch([[1]], _SCHEMA)

    try:
        with storage.filesystem.open_output_stream(f"{path}/written") as output:
            output.write(b"written")
        DeltaTable.create(uri, _SCHEMA, storage_options=options)
        rival.append(read())
        storage.filesystem.delete_file(entry)
        with suppress(DeltaError):
            rows = pa.RecordBatchReader.from_batches(_SCHEMA, overtaken())
            write_deltalake(uri, rows, storage_options=options, commit_properties=_ONCE)
        if read() != rival[0]:
            raise RefusedError(
                _("the store of {uri} lets one commit overwrite another.", uri=storage.uri),
                _("Use one that honours conditional writes (If-None-Match)."),
            )
    finally:
        storage.clear_staging(name)


def _taken(uri: str) -> RefusedError:
    return RefusedError(
        _("{uri} is the warehouse of another tenant or site.", uri=uri),
        _("Give this one a prefix of its own. If the other is gone for good, empty its prefix first."),
    )
