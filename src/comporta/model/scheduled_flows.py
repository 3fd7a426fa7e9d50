"""The flows that a schedule's entries stand for, and the contexts of flows that are run together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from comporta.model.contexts import fits
from comporta.model.errors import UsageError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.schedules import Entry

_UPKEEP = ("KeySweep", "Reconcile")


class ScheduledFlow(NamedTuple):
    flow_id: int
    context: str | None
    """None for the flow's own load."""
    tag: str | None
    """None if the entry names the flow by its id."""
    entry: int
    """The entry's position in the schedule's list."""

    @property
    def work(self) -> tuple[int, str]:
        """The flow, and whether it is swept, reconciled or loaded."""
        return self.flow_id, self.context if self.context in _UPKEEP else "load"


def scheduled_flows(entries: Sequence[Entry], tagged: Mapping[str, Mapping[int, Flow]]) -> list[ScheduledFlow]:
    """In the order of the entries, and a tag's flows by id. `tagged` has the flows that bear each tag.

    An entry by id always runs, and takes the place of what tags would ask of the same kind.
    Tags ask for a flow once in each context, and for its own load only if none gives it another.
    """
    found = [each for index, entry in enumerate(entries) for each in _matches(index, entry, tagged)]
    by_id = {each.work for each in found if not each.tag}
    given = {each.work for each in found if each.context}
    kept, seen = [], set()
    for each in found:
        replaced = each.work in by_id or (each.context is None and each.work in given)
        if not (each.tag and (replaced or (each.flow_id, each.context) in seen)):
            kept.append(each)
            seen.add((each.flow_id, each.context))
    return kept


def _matches(index: int, entry: Entry, tagged: Mapping[str, Mapping[int, Flow]]) -> Iterator[ScheduledFlow]:
    context = entry.context or None
    if entry.flow_etl_id:
        yield ScheduledFlow(entry.flow_etl_id, context, None, index)
        return
    for id, flow in tagged.get(entry.tag or "", {}).items():
        if id not in entry.left_out and (context != "KeySweep" or flow.key_sweep):
            yield ScheduledFlow(id, context if fits(context, flow.load_type) else None, entry.tag, index)


def contexts_for(
    flows: Mapping[int, Flow], context: str | None, is_empty: Callable[[Flow], bool], window: str | None = None
) -> dict[int, str | None]:
    """Each flow's context: the given one where it fits. KeySweep leaves out flows with no key query.

    Otherwise a Temporal flow gets `window`, or Total, but only while its tables are empty, lest history be lost.
    """
    if context == "KeySweep":
        flows = {id: flow for id, flow in flows.items() if flow.key_sweep}
    fitting = {id for id, flow in flows.items() if fits(context, flow.load_type)}
    if context is not None and not fitting:
        raise UsageError(
            _("the context {text} fits none of these flows.", text=context), _("Leave it out, or choose others.")
        )

    def own(flow: Flow) -> str | None:
        return ("Total" if is_empty(flow) else window) if flow.load_kind.has_window else None

    return {id: context if id in fitting else own(flow) for id, flow in flows.items()}
