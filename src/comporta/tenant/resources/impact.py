"""What a change to variables, credentials, agents or tables' names would break or move: flows, schedules, credentials.

Each is taken as the change leaves it, and compared on the old ground and on the new. So one that the same change
mends is not named, and neither is one that only its own edit breaks or moves.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from comporta.lint.reach import set_by
from comporta.lint.rules import blocks_a_run, lint
from comporta.lint.texts import node_texts, scripts, sweep_text
from comporta.model.bodies import secret_variables, split_secrets, with_secrets
from comporta.model.errors import UnconfirmedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import is_key, variable_of
from comporta.model.messages import advise, joined, mention, sentences
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Agent, Credential, Variables
from comporta.model.schedules import Schedule
from comporta.model.table_reads import flow_mentions, named_tables
from comporta.model.variables import NAME, SYSTEM, placeholders
from comporta.nodes.dependencies import configurators
from comporta.sources.templates import braces_in
from comporta.tenant.desks.privacy import hidden_flows
from comporta.tenant.resources.revisions import Revision
from comporta.tenant.secrets.stored import credentials_named
from comporta.tenant.secrets.templates import stored_names
from comporta.tenant.secrets.typed import variable_secrets
from comporta.tenant.state import TenantState

BREAKS, MOVES = "breaks-flows", "moves-flows"
_GROUND = ("variables", "credential", "agent")
_MOST_NAMED = 50


class Effect(NamedTuple):
    ref: Ref
    code: str
    reason: str


@dataclass(frozen=True)
class _Ground:
    """The resources on one side of a change."""

    resources: ResourceSet
    variables: Variables
    """With their secrets."""
    credentials: dict[str, int]

    @cached_property
    def passwords(self) -> set[str]:
        bodies = (self.resources.bodies[Ref("credential", id)] for id in self.credentials.values())
        return {name for body in bodies for name in secret_variables(body).values()}

    def values(self, agent: int) -> dict[str, Any]:
        return self.variables.on_agent(agent, secret=False) | self.variables.on_agent(agent, secret=True)

    def overridden(self, agent: int) -> set[str]:
        return {item.key for item in self.variables.items for each in item.agent_overrides if each.token_id == agent}

    def is_active(self, agent: int) -> bool:
        found = self.resources.find(Agent, agent)
        return found is None or found.ativo

    def keys(self, flow: Flow, agent: int) -> set[str]:
        values = self.values(agent) | {item.key: item.value for item in flow.development_variables}
        return credentials_named(flow.nodes.processors, values)

    def ids(self, keys: set[str]) -> set[int]:
        return {self.credentials[key] for key in keys & self.credentials.keys()}


def refuse_unconfirmed(revision: Revision, accept: Collection[str]) -> None:
    if found := [each for each in (*effects(revision), *_tagged_away(revision)) if each.code not in accept]:
        codes = sorted({each.code for each in found})
        flags = " ".join(f"--accept {code}" for code in sorted({*codes, *accept}))
        raise UnconfirmedError(
            _("this change would break or move what runs now:") + "\n" + described(revision.tenant, found),
            sentences(
                _("Nothing was saved."),
                advise(
                    _("Put them right in the same push, or confirm with {flags}.", flags=flags),
                    _("Put them right first, or save anyway."),
                    "accept",
                ),
            ),
            codes,
        )


def described(tenant: TenantState, found: list[Effect]) -> str:
    """A line for each reason. Of another user's draft it tells only the id."""
    hidden, stored = hidden_flows(tenant), tenant.stored()
    by_reason: dict[str, dict[str, None]] = {}
    for ref, _code, reason in sorted(found):
        if ref.kind == "flow" and ref.id in hidden:
            by_reason.setdefault(_("another user's draft."), {})[mention(*ref)] = None
        else:
            name = stored[ref].body.get("nome") if ref in stored else None
            by_reason.setdefault(reason, {})[mention(*ref, name)] = None
    lines = []
    for reason, (*names,) in by_reason.items():
        more = " " + _("(and {count} more)", count=len(names) - _MOST_NAMED) if len(names) > _MOST_NAMED else ""
        lines.append(joined(", ", names[:_MOST_NAMED]) + f"{more}: " + reason)
    return joined("\n", lines)


def effects(revision: Revision) -> list[Effect]:
    kinds, before, after = {ref.kind for ref in (*revision.bodies, *revision.removed)}, revision.before, revision.after
    renamed = list(_on_named_tables(before, after)) if "table" in kinds else []
    if kinds.isdisjoint(_GROUND):
        return renamed
    old, new = _ground(revision.tenant, before), _ground(revision.tenant, after)
    found = [*renamed, *_unfinished(revision)]
    for id, flow in after.all(Flow).items():
        if was := before.find(Flow, id):
            found += _on_flow(Ref("flow", id), was, flow, old, new)
            found += _taken_secrets(Ref("flow", id), flow, old, new)
    for id, schedule in after.all(Schedule).items():
        if before.find(Schedule, id):
            found += _on_schedule(Ref("schedule", id), schedule, old, new)
    for id in after.all(Credential).keys() & before.all(Credential).keys():
        found += _on_credential(revision, Ref("credential", id), old, new)
    return list(dict.fromkeys(found))


def _tagged_away(revision: Revision) -> Iterator[Effect]:
    """Flows that their new tags take to a further agent, where each would load the rows again as another writer.

    A schedule that is saved with them shows its agent, so it needs no confirming.
    """
    before, after = revision.before, revision.after
    for ref in revision.bodies:
        if ref.kind == "flow" and (flow := after.find(Flow, ref.id)):
            known = {after.own_agent(flow), *(before.agents(ref.id) if before.find(Flow, ref.id) else ())}
            for id, schedule, place in after.schedules_of(ref.id):
                if place.tag and schedule.token_id not in (None, *known) and schedule == before.find(Schedule, id):
                    reason = _(
                        "the tag {tag} would put it in schedule:{id}, which runs on agent:{agent} and not on its own.",
                        tag=place.tag,
                        id=id,
                        agent=schedule.token_id,
                    )
                    yield Effect(ref, MOVES, reason)


def _ground(tenant: TenantState, resources: ResourceSet) -> _Ground:
    variables = Variables(items=[])
    if resources.find(Variables, VARIABLES.id):
        public = split_secrets(VARIABLES.kind, resources.bodies[VARIABLES])[0]
        variables = Variables.model_validate(with_secrets(VARIABLES.kind, public, variable_secrets(tenant, resources)))
    return _Ground(resources, variables, resources.credential_ids())


def _unfinished(revision: Revision) -> Iterator[Effect]:
    """What lint can tell, such as a credential's key that is gone, or its type that no longer fits."""
    before, after = revision.before, revision.after
    refs = sorted(ref for ref in revision.unfinished if ref.kind in ("flow", "schedule") and ref in before.bodies)
    old_ground = {ref: body for ref, body in before.bodies.items() if ref.kind in _GROUND}
    rest = {ref: body for ref, body in after.bodies.items() if ref.kind not in _GROUND}
    known = {(each.ref, each.where) for each in lint(ResourceSet(rest | old_ground), refs, False) if blocks_a_run(each)}
    for each in filter(blocks_a_run, lint(after, refs, advice=False)):
        if (each.ref, each.where) not in known:
            yield Effect(each.ref, BREAKS, each.message)


def _on_named_tables(before: ResourceSet, after: ResourceSet) -> Iterator[Effect]:
    """SQL reads a table by its name, so a new nome, or a history that is turned off, takes it from there."""
    for id, flow in after.all(Flow).items():
        for name, had in named_tables(flow_mentions(flow), before.called_in_sql).items():
            if len(had) != 1 or not before.find(Flow, id):
                continue
            if len(has := after.called_in_sql(name)) != 1:
                reason = _("its SQL reads {name}, and that name would be gone.", name=name)
                yield Effect(Ref("flow", id), BREAKS, reason)
            elif has != had:
                reason = _("would read table:{new} in place of table:{old}.", old=had[0], new=has[0])
                yield Effect(Ref("flow", id), MOVES, reason)


def _on_flow(ref: Ref, was: Flow, flow: Flow, old: _Ground, new: _Ground) -> Iterator[Effect]:
    own, then = new.resources.own_agent(flow), old.resources.own_agent(flow)
    if own not in (then, old.resources.own_agent(was)):
        reason = _("would move from agent:{old} to agent:{new}, having no tokenId.", old=then, new=own)
        yield Effect(ref, MOVES, reason)
    elif old.is_active(own) and not new.is_active(own):
        yield Effect(ref, BREAKS, _("agent:{id} would not be active.", id=own))
    names = _variables_used(ref, flow, new.resources) if old.variables != new.variables else set()
    for agent in sorted(new.resources.agents(ref.id)):
        yield from _lost_values(ref, names, agent, old, new)
        yield from _lost_credentials(ref, was, flow, agent, old, new)


def _on_credential(revision: Revision, ref: Ref, old: _Ground, new: _Ground) -> Iterator[Effect]:
    body = new.resources.bodies[ref]
    # A name that is no longer declared may not look like a variable, so those that it had count.
    names = stored_names(revision.tenant, old.resources, ref) & {x.name for x in braces_in(body.get("config") or {})}
    names.update(secret_variables(body).values())
    for agent in sorted({new.resources.credential_agent(ref.id), *new.resources.all(Agent)}):
        yield from _lost_values(ref, names, agent, old, new)


def _taken_secrets(ref: Ref, flow: Flow, old: _Ground, new: _Ground) -> Iterator[Effect]:
    """A variable that becomes a credential's password is kept from nodes, unless it has hosts."""
    if taken := new.passwords - old.passwords - {item.key for item in new.variables.items if item.hosts}:
        for name in sorted(taken & _variables_used(ref, flow, new.resources)):
            reason = _("the variable {name} would be a credential's secret, which no node may use.", name=name)
            yield Effect(ref, BREAKS, reason)


def _on_schedule(ref: Ref, schedule: Schedule, old: _Ground, new: _Ground) -> Iterator[Effect]:
    if (agent := schedule.token_id) and old.is_active(agent) and not new.is_active(agent):
        reason = _("agent:{id} would not be active.", id=agent)
        flows = [Ref("flow", each.flow_id) for each in new.resources.flows_of(schedule)]
        yield from (Effect(each, BREAKS, reason) for each in (ref, *flows) if each in old.resources.bodies)
    names = {place.name for url in schedule.notify for place in placeholders(url)}
    # Alerts are sent from no agent.
    yield from _lost_values(ref, names, 0, old, new)


def _variables_used(ref: Ref, flow: Flow, resources: ResourceSet) -> set[str]:
    """The names that it may take from the tenant."""
    names = set(NAME.findall(scripts(flow.nodes.processors)))
    for text in filter(None, [*node_texts(ref, flow), sweep_text(ref, flow, resources)]):
        names.update(place.name for place in text.places)
        names.add({"var": text.content, "Credential": variable_of(text.content)}.get(str(text.where[-1])) or "")
    computed = set_by(scripts(configurators(flow.nodes, None)))
    return names - {*SYSTEM, *computed, *(item.key for item in flow.development_variables)}


def _lost_values(ref: Ref, names: set[str], agent: int, old: _Ground, new: _Ground) -> Iterator[Effect]:
    """A new value is no loss: the next run reads the source again with it."""
    if not names:
        return
    had, has = old.values(agent), new.values(agent)
    for name in sorted(names & had.keys()):
        if name not in has:
            reason = _("the variable {name} would be gone.", name=name)
        elif has[name] is None and had[name] is not None:
            reason = _("the variable {name} would have no value.", name=name)
        elif has[name] != had[name] and name in old.overridden(agent) - new.overridden(agent):
            reason = _("the variable {name} would lose the value that agent:{id} has of its own.", name=name, id=agent)
        else:
            continue
        yield Effect(ref, BREAKS, reason)


def _lost_credentials(ref: Ref, was: Flow, flow: Flow, agent: int, old: _Ground, new: _Ground) -> Iterator[Effect]:
    """No key is quoted: it may come from a secret variable."""
    had, has = old.keys(flow, agent), new.keys(flow, agent)
    written = {str(node.options.get("Credential")) for node in flow.nodes.processors}
    # Lint has told of those that a node names itself.
    for key in sorted(filter(is_key, has - written - new.credentials.keys())):
        if key in had and key in old.credentials:
            reason = _("a variable names credential:{id} by a key that would be gone.", id=old.credentials[key])
            yield Effect(ref, BREAKS, reason)
        elif key not in had and old.ids(had):
            yield Effect(ref, BREAKS, _("a variable would name a key that no credential has."))
    left = old.ids(old.keys(was, agent)) - new.ids(has)
    for key in sorted(had & has & new.credentials.keys()):
        if (id := old.credentials.get(key)) in left:
            reason = _("would read credential:{new} in place of credential:{old}.", old=id, new=new.credentials[key])
            yield Effect(ref, MOVES, reason)
