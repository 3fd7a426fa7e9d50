"""Runs a file node alone with a credential, as `reading.read` does without one."""

from contextlib import contextmanager
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from comporta.api.cancellation import Cancellation
from comporta.api.host import Login
from comporta.columnar.runtime import Runtime
from comporta.model.errors import ComportaError
from comporta.nodes.registry import node_kinds
from tests.formats.reading import Read
from tests.support.project import ZONE


class _Fetch(Read):
    def admit(self, _url):
        pass

    def hide(self, *_secrets):
        pass

    @contextmanager
    def file_server(self, key, type, shape):
        yield shape(**self.config), Login(key=key, type=type, config=self.config, password=self.password)


def fetch(folder, path, config=None, password=None, kind="ExtractStaticCSV", cancellation=None):
    """Each row's id and file."""
    context, kind = _Fetch(folder, Runtime(ZoneInfo(ZONE), folder, cancellation or Cancellation())), node_kinds()[kind]
    context.config, context.password = config, password
    options = kind.options(Path=str(path), FileColumn="file", Credential=None if config is None else "server")
    with kind.run(options, [], context) as stream:
        return [tuple(row.values()) for row in pa.Table.from_batches(stream.batches, stream.schema).to_pylist()]


def failure(*arguments, **options):
    """The error's class and words."""
    with pytest.raises(ComportaError) as caught:
        fetch(*arguments, **options)
    return f"{caught.typename}: {caught.value.cause} {caught.value.advice}"
