"""What users send to a server."""

from pydantic import ConfigDict

from comporta.model.values import Value


class Asked(Value):
    """An unknown key is refused: were `dryrun` ignored, the run would be a real one."""

    model_config = ConfigDict(extra="forbid")
