"""Unpacks zip and gzip files."""

from collections.abc import Iterator
from contextlib import contextmanager

from comporta.columnar.runtime import Runtime
from comporta.formats.notes import Notes
from comporta.formats.paths import File


@contextmanager
def unpacked(files: list[File], endings: tuple[str, ...], runtime: Runtime, notes: Notes) -> Iterator[list[File]]:
    yield files
