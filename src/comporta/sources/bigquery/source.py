"""BigQuery as a source: its driver, SQL dialect and credential's keys."""

from typing import Any

from pydantic import Field

from comporta.model.i18n import later
from comporta.model.shape import Name, Shape
from comporta.model.sql.tokens import Dialect
from comporta.sources.dbapi.lazy import connect_with
from comporta.sources.source import Driver, Source

DRIVER = Driver("google.cloud.bigquery", "google-cloud-bigquery", "bigquery")
DIALECT = Dialect(
    sqlglot="bigquery",
    backslashes=True,
    python_strings=True,
    name_quotes="``",
    plain_names="[A-Za-z_][A-Za-z0-9_]*",
    hash_comments=True,
)


class Config(Shape):
    ProjectId: Name = Field(description=later("The project that runs the queries, and pays."), examples=["my-project"])
    # Optional, because a push takes it out of the file.
    JsonKey: str | dict[str, Any] | None = Field(
        None,
        repr=False,
        description=later("A service account's JSON key, as text or as a map. It is a secret."),
        examples=['{"type": "service_account", …}'],
    )
    Dataset: str | None = Field(
        None,
        pattern=r"^([^.]+\.)?\w+$",
        description=later("The dataset of the tables that a query names without one."),
        examples=["erp"],
    )
    Location: str | None = Field(
        None, description=later("Where queries run; by default, where their tables are."), examples=["US"]
    )
    MaximumBytesBilled: int | None = Field(
        None, ge=1, description=later("A query that would bill more fails, at no cost."), examples=[10_000_000_000]
    )
    ApiEndpoint: str | None = Field(
        None,
        pattern=r"^https?://\S+$",
        description=later("The API's address, for a regional or private endpoint."),
        examples=["https://bigquery.us-east4.rep.googleapis.com"],
    )


# A count with a LIMIT may still bill for a view's whole scan.
SOURCE = Source(
    name="bigquery",
    node="ExtractBigQuery",
    title="BigQuery",
    config=Config,
    connect=connect_with("comporta.sources.bigquery.connection:BigQueryConnection"),
    dialect=DIALECT,
    uses_password=False,
    count_up_to=None,
    driver=DRIVER,
    harmless_keys=("ProjectId", "Dataset", "Location", "MaximumBytesBilled"),
    costly=True,
)
