"""What a server and its query worker say to each other.

The server writes lines of JSON: the `Setup`, then a `Request` for each query. An empty line stops the last one.
The worker answers each with frames, a length and so many bytes, that hold `columnar.wire`'s stream; then an empty one.
"""

import struct

from comporta.model.values import Value

LENGTH = struct.Struct("!Q")
STOP = b"\n"
BATCH_BYTES = 1 << 20
"""A larger batch is sent in pieces."""


class Setup(Value):
    """What a worker is started with. It serves only queries that have an equal one."""

    warehouse: str
    """The tenant's folder or S3 URI."""
    readable: dict[str, int]
    """Its folders by their inodes, since the kernel's rule does not pass to a new folder of the same name."""
    site: str
    scratch: str
    zone: str
    at_once: int
    for_plans: bool = False
    """It runs the endpoint's plans, and speaks as `plan_protocol` says."""

    @property
    def on_s3(self) -> bool:
        return self.warehouse.startswith("s3://")


class QueryTable(Value):
    columns: str
    """An Arrow schema, in base64."""
    paths: list[str]
    """Each may name a deletion vector too."""
    has_labels: bool = False
    """Its files label wall times as UTC, which DuckDB's own reader would move into the session's zone."""
    select: str | None = None
    """What the asker sees of it: a query over these files, as `stored`, and over `uses`."""
    uses: dict[str, "QueryTable"] = {}
    shown: str = ""
    """The schema that `select` gives."""
    name: str = ""
    explains: bool = False
    """The asker may be told why it failed."""


class Query(Value):
    sql: str
    tables: dict[str, QueryTable]
    limit: int | None = None


class Request(Value):
    query: Query
    language: str
