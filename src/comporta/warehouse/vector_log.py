"""Deletion vectors in the Delta log. Delta Lake's library neither writes them nor tells which ones a version has."""

import json
import re
import time
import uuid
from base64 import b85decode, b85encode
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow.parquet as pq
from deltalake import DeltaTable
from pyarrow import fs

from comporta.api.files import DataFile
from comporta.warehouse.format import VECTORS_MARK
from comporta.warehouse.storage import Storage
from comporta.warehouse.vectors import Vector, split, under

FEATURE = "deletionVectors"
_SETTING = "delta.enableDeletionVectors"
_DIGITS = b"0123456789"
_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_B85 = _DIGITS + _LETTERS.upper() + _LETTERS + b"!#$%&()*+-;<=>?@^_`{|}~"
_Z85 = _DIGITS + _LETTERS + _LETTERS.upper() + b".-:+=^!/*?&<>()[]{}@%$#"
_OF_VERSION_2 = {"appendOnly", "invariants"}
"""The features that Delta's writer version 2 has without naming them."""

Action = dict[str, Any]


class ForeignVectorError(ValueError):
    """The log keeps vectors in a way that Comporta never does."""


def allows_vectors(delta: DeltaTable | None) -> bool:
    return delta is not None and FEATURE in (delta.protocol().reader_features or ())


def name_of(action: Action) -> str:
    """The path, in the table's folder, of the rows that an `add` or a `remove` names."""
    if not (about := action.get("deletionVector")):
        return unquote(action["path"])
    if about["storageType"] != "u" or len(about["pathOrInlineDv"]) != 20:
        raise ForeignVectorError
    id = uuid.UUID(bytes=b85decode(about["pathOrInlineDv"].encode().translate(bytes.maketrans(_Z85, _B85))))
    vector = Vector(id, about["offset"], about["sizeInBytes"], about["cardinality"])
    return vector.over(unquote(action["path"]))


def file_action(file: DataFile, **more: Any) -> Action:
    """The reverse of `name_of`."""
    parquet, vector = split(file.path)
    action = {"path": parquet.rpartition("/")[2], "partitionValues": {}, "size": file.size, **more}
    if vector is None:
        return action
    id = b85encode(vector.id.bytes).translate(bytes.maketrans(_B85, _Z85)).decode()
    place = {"storageType": "u", "pathOrInlineDv": id, "offset": vector.offset, "sizeInBytes": vector.size}
    return {**action, "deletionVector": {**place, "cardinality": vector.dead}}


def with_vectors(files: list[DataFile], storage: Storage, table: int, version: int) -> list[DataFile]:
    """The version's Parquet files, each under its vector."""
    folder, live = storage.table_path(table), set[str]()
    for kind, action in _file_actions(storage, f"{folder}/_delta_log", version):
        (live.add if kind == "add" else live.discard)(f"{folder}/{name_of(action)}")
    vectors = dict(map(split, live))
    if len(vectors) != len(live) or vectors.keys() != {file.path for file in files}:
        raise ForeignVectorError
    return [under(file, vector) if (vector := vectors[file.path]) else file for file in files]


def _file_actions(storage: Storage, log: str, version: int) -> Iterator[tuple[str, Action]]:
    """Those that make the version, in order: its last checkpoint's, and then each entry's."""

    def entry(number: int) -> list[Action]:
        with storage.filesystem.open_input_stream(f"{log}/{number:020}.json") as file:
            return [json.loads(line) for line in file.read().splitlines() if line.strip()]

    with storage.reaching():
        names = (found.base_name for found in storage.filesystem.get_file_info(fs.FileSelector(log)))
        checkpoints = (int(name[:20]) for name in names if re.fullmatch(r"\d{20}\.checkpoint\.parquet", name))
        start, adds = max((each for each in checkpoints if each <= version), default=-1), []
        if start >= 0:
            with storage.filesystem.open_input_file(f"{log}/{start:020}.checkpoint.parquet") as source:
                adds = pq.ParquetFile(source).read(["add.path", "add.deletionVector"])["add"].drop_null().to_pylist()
    yield from (("add", action) for action in adds)
    for actions in storage.each(entry, range(start + 1, version + 1)):
        yield from ((kind, action[kind]) for kind in ("remove", "add") for action in actions if kind in action)


def table_actions(delta: DeltaTable, schema: str, vectors: bool, wall_times: bool) -> list[Action]:
    """The `protocol` and `metaData` that give the table this schema and these features, where it lacks them."""
    actions: list[Action] = []
    protocol, about = delta.protocol(), delta.metadata()
    before = set(protocol.reader_features or ())
    readers = before - {FEATURE} | {name for name, on in ((FEATURE, vectors), ("timestampNtz", wall_times)) if on}
    if readers != before:
        writers = {*(protocol.writer_features or _OF_VERSION_2), *readers} - (before - readers)
        needs: Action = {"minReaderVersion": 1, "minWriterVersion": 2}
        if readers or writers - _OF_VERSION_2:
            needs = {"minReaderVersion": 3, "minWriterVersion": 7}
            needs |= {"readerFeatures": sorted(readers), "writerFeatures": sorted(writers)}
        actions.append({"protocol": needs})
    if vectors != (FEATURE in before) or json.loads(schema) != json.loads(delta.schema().to_json()):
        settings = {name: value for name, value in about.configuration.items() if name != _SETTING}
        metadata = {
            "id": about.id,
            "name": about.name,
            # The mark stays when the feature goes, since the notes of earlier commits still name vectors.
            "description": VECTORS_MARK,
            "format": {"provider": "parquet", "options": {}},
            "schemaString": schema,
            "partitionColumns": about.partition_columns,
            "createdTime": about.created_time or time.time_ns() // 1_000_000,
            "configuration": settings | ({_SETTING: "true"} if vectors else {}),
        }
        actions.append({"metaData": metadata})
    return actions
