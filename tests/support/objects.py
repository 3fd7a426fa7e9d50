"""Paths on the tests' S3 store, with the few things that tests do to a `Path`."""

import os
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache

from pyarrow import fs


@cache
def _client(endpoint, region, key, secret):
    assert endpoint.startswith("http://127.0.0.1:")
    return fs.S3FileSystem(
        endpoint_override=endpoint, region=region, access_key=key, secret_key=secret, request_timeout=60
    )


def client():
    return _client(
        *(os.environ[f"AWS_{name}"] for name in ("ENDPOINT_URL", "REGION", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY"))
    )


@dataclass(frozen=True, order=True)
class S3Path:
    path: str

    @classmethod
    def of(cls, uri):
        return cls(uri.removeprefix("s3://"))

    def __truediv__(self, name):
        return S3Path(f"{self.path}/{name}")

    @property
    def name(self):
        return self.path.rpartition("/")[2]

    @property
    def parent(self):
        return S3Path(self.path.rpartition("/")[0])

    def files(self):
        """At any depth."""
        found = client().get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        return {S3Path(each.path) for each in found if each.is_file}

    def glob(self, pattern):
        return [each for each in self.files() if each.parent == self and fnmatch(each.name, pattern)]

    def exists(self):
        return client().get_file_info(self.path).is_file or bool(self.files())

    def read_bytes(self):
        with client().open_input_stream(self.path) as source:
            return source.read()

    def write_bytes(self, data):
        with client().open_output_stream(self.path) as output:
            output.write(data)

    def touch(self):
        self.write_bytes(b"")

    def unlink(self):
        client().delete_file(self.path)
