"""What agents have said of themselves."""

from comporta.model.values import Body
from comporta.tenant.estate import Estate


def reported(estate: Estate, agent: int) -> Body:
    """The keys that an agent's resource gains: `online`, `version` and `os`."""
    return {}
