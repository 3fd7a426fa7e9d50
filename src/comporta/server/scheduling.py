"""The scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager

from comporta.tenant.estates import Estates


@contextmanager
def scheduling(estates: Estates) -> Iterator[None]:
    yield
