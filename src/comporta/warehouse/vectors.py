"""Deletion vectors, which mark the rows of a Parquet file that no longer count.

A file under a vector is a `DataFile` of its own, as if it had been written again without those rows: `rows` and every
position count only the live ones. Its path is the Parquet file's with the vector's name after a `#`. No filesystem has
that path, so code that forgets the vector fails, and never reads a dead row. Code that deletes asks `stored_paths`.
"""

import re
import uuid
import zlib
from array import array
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import Bounds, DataFile, Folder
from comporta.model.disk import writing_to

_PATH = re.compile(r"(.*\.parquet)#([0-9a-f]{32})-(\d+)-(\d+)-(\d+)(?:@(.*))?", re.DOTALL)
_VERSION = b"\1"
_MAGIC = (1681511377).to_bytes(4, "little")
_REMEMBERED = 512


class Vector(NamedTuple):
    id: uuid.UUID
    """Of the file that holds it, with the others of its commit."""
    offset: int
    size: int
    dead: int
    staged_in: str | None = None
    """The folder of that file, until a commit moves it beside the Parquet file."""

    @property
    def file_name(self) -> str:
        return f"deletion_vector_{self.id}.bin"

    def over(self, parquet: str) -> str:
        """The path of the Parquet file's live rows."""
        staged = f"@{self.staged_in}" if self.staged_in else ""
        return f"{parquet}#{self.id.hex}-{self.offset}-{self.size}-{self.dead}{staged}"


def split(path: str) -> tuple[str, Vector | None]:
    """The Parquet file's path, and the vector if there is one."""
    if "#" not in path or not (found := _PATH.fullmatch(path)):
        return path, None
    return found[1], Vector(uuid.UUID(found[2]), int(found[3]), int(found[4]), int(found[5]), found[6])


def has_vector(file: DataFile) -> bool:
    return dead_rows(file) > 0


def dead_rows(file: DataFile) -> int:
    return vector.dead if (vector := split(file.path)[1]) else 0


def stored_paths(path: str) -> list[str]:
    """The Parquet file, and then the vector's file if there is one."""
    parquet, vector = split(path)
    if vector is None:
        return [parquet]
    return [parquet, f"{vector.staged_in or parquet.rpartition('/')[0]}/{vector.file_name}"]


def under(file: DataFile, vector: Vector) -> DataFile:
    """The rows that the vector leaves of a whole Parquet file."""
    rows = file.rows - vector.dead
    return DataFile(vector.over(file.path), file.size, rows, _WideStats(file.stats, file.rows, rows))


def whole_file(file: DataFile) -> DataFile:
    """The reverse of `under`: the Parquet file with its dead rows too."""
    if not isinstance(file.stats, _WideStats):
        assert not has_vector(file)
        return file
    return DataFile(split(file.path)[0], file.size, file.stats.stored, file.stats.whole)


class _WideStats(Mapping[str, Bounds]):
    """The whole file's bounds hold for the live rows. Its count of nulls tells of them only if it is none or all."""

    def __init__(self, whole: Mapping[str, Bounds], stored: int, live: int) -> None:
        self.whole, self.stored, self._nulls = whole, stored, dict[int | None, int]({0: 0, stored: live})

    def __getitem__(self, name: str) -> Bounds:
        bounds = self.whole[name]
        return bounds._replace(nulls=self._nulls.get(bounds.nulls))

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)


def live_mask(filesystem: Any, path: str, stored: int) -> pa.Array | None:
    """Whether each of the Parquet file's `stored` rows is live. None without a vector."""
    if (vector := split(path)[1]) is None:
        return None
    if not (known := _known(path)):
        with filesystem.open_input_file(stored_paths(path)[1]) as source:
            known[:] = [_decoded(source.read_at(vector.size + 8, vector.offset), vector, stored)]
    return known[0]


@lru_cache(_REMEMBERED)
def _known(_path: str) -> list[pa.Array]:
    """A vector never changes under its name."""
    return []


def _decoded(framed: bytes, vector: Vector, stored: int) -> pa.Array:
    from pyroaring import BitMap64

    if len(framed) != vector.size + 8 or framed != _framed(framed[4:-4]) or framed[4:8] != _MAGIC:
        raise pa.ArrowInvalid(f"{vector.file_name} is damaged")
    dead = BitMap64.deserialize(framed[8:-4])
    if len(dead) != vector.dead or dead.max() >= stored:
        raise pa.ArrowInvalid(f"{vector.file_name} is not this file's")
    mostly_dead = 2 * len(dead) > stored
    fewer = (dead.flip(0, stored) if mostly_dead else dead).to_array()
    places = pa.Array.from_buffers(pa.int64(), len(fewer), [None, pa.py_buffer(fewer)])
    marked = pc.inverse_permutation(places, max_index=stored - 1).is_valid()
    return marked if mostly_dead else pc.invert(marked)


def stored_mask(filesystem: Any, file: DataFile, mask: pa.Array | None = None) -> pa.Array:
    """A mask over the file's live rows, by default all, as one over the Parquet file's."""
    live = live_mask(filesystem, file.path, file.rows + dead_rows(file))
    if live is None:
        return pa.repeat(True, file.rows) if mask is None else mask
    return live if mask is None else pc.replace_with_mask(live, live, mask)


def damaged_vector(filesystem: Any, files: list[DataFile]) -> str | None:
    """The path of the first file of vectors that does not hold what the log says."""
    for file in filter(has_vector, files):
        try:
            stored_mask(filesystem, file)
        except pa.ArrowInvalid:
            return stored_paths(file.path)[1]
    return None


def narrowed(parts: list[tuple[DataFile, pa.Array]], staging: Folder) -> list[DataFile]:
    """Stages one file of vectors, and gives each whole Parquet file with only the rows of its mask live."""
    id, content, files = uuid.uuid4(), bytearray(_VERSION), []
    for file, live in parts:
        data = _encoded(live)
        files.append(under(file, Vector(id, len(content), len(data), live.false_count, staging.path)))
        content += _framed(data)
    path = stored_paths(files[0].path)[1]
    with writing_to(staging.path), staging.filesystem.open_output_stream(path, compression=None) as output:
        output.write(content)
    return files


def _encoded(live: pa.Array) -> bytes:
    from pyroaring import BitMap64

    mostly_dead = live.false_count > live.true_count
    fewer = pc.indices_nonzero(live if mostly_dead else pc.invert(live))
    marked = BitMap64(array("Q", fewer.buffers()[1][: 8 * len(fewer)].to_pybytes()))
    dead = marked.flip(0, len(live)) if mostly_dead else marked
    dead.run_optimize()
    return _MAGIC + dead.serialize()


def _framed(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)
