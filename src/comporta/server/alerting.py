"""Sends alerts."""

from collections.abc import Iterator
from contextlib import contextmanager

from comporta.tenant.estates import Estates


@contextmanager
def alerting(estates: Estates) -> Iterator[None]:
    yield
