"""Where the files of a node are, and how they come to be plain files on this machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from comporta.model.shape import Shape
from comporta.nodes.kind import NodeContext

if TYPE_CHECKING:
    from comporta.formats.paths import File


class PlaceOptions(Shape):
    pass


@contextmanager
def local_files(
    path: str, options: PlaceOptions, endings: tuple[str, ...], context: NodeContext
) -> Iterator[list[File]]:
    """The files that `path` names, unpacked. `endings` are those that the node reads, which choose among a zip's."""
    from comporta.formats.archives import unpacked
    from comporta.formats.paths import matching_files

    with unpacked(
        matching_files(path, context.home, context.runtime.reach), endings, context.runtime, context
    ) as files:
        yield files
