"""The order in which several flows run: each after those that feed it."""

from collections.abc import Callable, Sequence
from functools import cache

Feeders = Callable[[int], set[int]]
"""Gives the flows that load a table that this one reads."""


def upstream(flow: int, feeders: Feeders) -> set[int]:
    """The other flows that feed it, directly or through others."""
    found: set[int] = set()
    waiting = [flow]
    while waiting:
        new = feeders(waiting.pop()) - found
        found |= new
        waiting += new
    return found - {flow}


def run_order(flows: Sequence[int], feeders: Feeders) -> list[int]:
    """Positions in `flows`. A flow waits for every entry of those that feed it; otherwise the list's order holds.

    So it does among flows that feed each other, unless their circle closes only through a flow that is not listed.
    """
    listed, direct = set(flows), cache(feeders)
    through_any = {id: upstream(id, direct) & listed for id in listed}
    through_listed = {id: upstream(id, lambda each: direct(each) & listed) for id in listed}
    earlier = {
        id: {other for above in (through_any, through_listed) for other in above[id] if id not in above[other]}
        for id in listed
    }
    order, waiting = [], dict(enumerate(flows))
    while waiting:
        left = set(waiting.values())
        order.append(next(place for place, id in waiting.items() if earlier[id].isdisjoint(left)))
        del waiting[order[-1]]
    return order
