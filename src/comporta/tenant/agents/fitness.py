"""Whether an agent can take a run."""

from comporta.tenant.orders import Order


def require_fit(order: Order, patient: bool) -> None:
    """A `patient` run, as a schedule's is, may wait for an agent that is offline."""
