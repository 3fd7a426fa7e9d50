"""Reasons to think that a clone's rows would leave its original's table wrong."""

from collections.abc import Iterator
from datetime import datetime

from comporta.model.errors import RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.values import digest
from comporta.tenant.desks.succession import Succession
from comporta.tenant.estate import Estate
from comporta.warehouse.filters import in_share, of_flows
from comporta.warehouse.history import commits
from comporta.warehouse.snapshot import Snapshot

_MOST_VERSIONS = 1000


def doubts(estate: Estate, change: Succession, sources: dict[int, Snapshot]) -> Iterator[RefusedError]:
    """`sources` are the clone's tables, by the original's that each is to fill."""
    after, original = change.revision.after, change.original.id
    flow = after.get(Flow, original)
    agent = after.own_agent(flow)
    reload = _("Nothing was changed. Load it first: comporta flow run {ref} --context Total", ref=change.clone)
    reload_or_force = f"{reload}\n{_('To go ahead anyway, run with --force.')}"
    whole = estate.catalog.history.last_full_read(change.clone.id, agent)
    emptied = (each.at for source in sources.values() for each in commits(source) if each.action == "truncate")
    if whole is None or any(at > whole.started_when for at in emptied):
        yield RefusedError(
            _("the clone has not read all of its source, so rows of the original would be lost."), reload_or_force
        )
    # An Incremental flow goes on warning of this by itself.
    elif flow.load_type != "Incremental" and _edited_since(estate, change.clone, whole.started_when):
        yield RefusedError(_("the clone was edited after it last read all of its source."), reload_or_force)
    for to, source in sources.items():
        if len(of_flows(source.rows, {change.clone.id})) < len(source.rows):
            yield RefusedError(_("table:{id} also holds rows that other flows wrote.", id=source.table), reload)
        written = of_flows(estate.snapshot(to).rows, {original})
        if written and not in_share(written, after.share(original, agent, to)):
            yield RefusedError(
                _(
                    "the rows of table:{id} came from other agents than agent:{agent}, and would stay beside the copy.",
                    id=to,
                    agent=agent,
                ),
                _("Nothing was changed. Give the clone that agent's tokenId, or publish without --copy-data."),
            )


def _edited_since(estate: Estate, ref: Ref, when: datetime) -> bool:
    versions = estate.catalog.resources.versions.newest(ref, _MOST_VERSIONS)
    then = next((each for each in versions if each.saved_when <= when), None)
    return then is None or _deciding(Flow.model_validate(then.body)) != _deciding(estate.resources().get(Flow, ref.id))


def _deciding(flow: Flow) -> str:
    """What decides its rows: not its name, its tags or where its nodes stand."""
    nodes = {node.id: [node.kind, node.inputs, node.options] for node in flow.nodes.processors}
    variables = {each.key: each.value for each in flow.development_variables}
    return digest([flow.load_type, flow.load_type_column, variables, nodes])
