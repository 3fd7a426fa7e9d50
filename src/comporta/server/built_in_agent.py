"""The agent that runs on the server's own machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import FastAPI

from comporta.tenant.estates import Estates


@contextmanager
def built_in_agent(estates: Estates, app: FastAPI, url: str, jobs: int) -> Iterator[None]:
    yield
