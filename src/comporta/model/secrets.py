"""A secret variable as a job gets it."""

from pydantic import Field

from comporta.model.values import Exact, Value


class Secret(Value):
    value: Exact = Field(None, repr=False)
    """None if it was never given."""
    hosts: list[str] | None = None
    """If set, only these may receive it, and no script or SQL does. Each is a host, host:port or scheme://host:port."""
    option: str | None = None
    """For one that was typed into a node: the only option in which it expands, as `Auth.Password` or `URL`."""
