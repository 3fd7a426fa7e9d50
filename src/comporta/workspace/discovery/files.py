"""What becomes of each source table's files: new ones, refreshed ones, or none."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from comporta.api.resources import Change
from comporta.model.bodies import at
from comporta.model.findings import FindingsError
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.refs import Ref, slug
from comporta.model.resources import Table
from comporta.model.values import Body, digest
from comporta.workspace.discovery import drafts
from comporta.workspace.discovery.drafts import Draft, Origin, Plan
from comporta.workspace.discovery.schedules import misfit
from comporta.workspace.discovery.survey import Survey

Outcome = Literal["written", "refreshed", "unchanged", "kept", "skipped"]


@dataclass(frozen=True)
class Placement:
    outcome: Outcome
    flow: Ref
    drafts: list[Draft] = field(default_factory=list)
    """The files to write. The table comes first, so that no flow is ever left without one."""
    note: str | None = None


def new_placements(found: Survey, origin: Origin, plans: list[Plan]) -> Iterator[Placement]:
    taken, spare = found.slugs(), found.spare_tables()
    for plan, id, names in zip(plans, found.free_ids(len(plans)), possible_names(origin, plans), strict=True):
        for name in names:
            table = drafts.table_draft(origin, plan, name, id)
            if slug(name) not in taken:
                files = [table]
                break
            # Deleting a flow's file is how one starts over; the table's file is then still there.
            if left := spare.pop(digest(table.body), None):
                table, files = replace(table, ref=left), []
                break
        taken.add(slug(name))
        yield Placement("written", Ref("flow", id), [*files, drafts.flow_draft(origin, plan, id, table)])


def possible_names(origin: Origin, plans: list[Plan]) -> list[Iterator[str]]:
    """For each plan, an endless series of names to try for its flow and table."""
    namesakes = Counter(_identifier(plan.table.name) for plan in plans)
    return [_names(origin, plan, shared=namesakes[_identifier(plan.table.name)] > 1) for plan in plans]


def _identifier(*parts: str) -> str:
    name = slug(" ".join(parts)).replace("-", "_")[:52].rstrip("_")
    return name if name[:1].isalpha() else f"t_{name}".rstrip("_")


def _names(origin: Origin, plan: Plan, shared: bool) -> Iterator[str]:
    """The best first."""
    schema, name = plan.table.schema_name, plan.table.name
    if not shared:
        yield _identifier(name)
    stem = _identifier(schema if shared else origin.key, name)
    yield stem
    yield from (f"{stem}_{number}" for number in count(2))


def refreshed(found: Survey, origin: Origin, plan: Plan, ref: Ref) -> Placement:
    """What becomes of the files of a source table that has a flow already."""

    def kept(note: str) -> Placement:
        return Placement("kept", ref, note=note)

    behind = _("the tenant has another version; pull, then discover again")
    old = found.bodies[ref]
    if ref not in found.paths:
        return kept(behind)
    if not drafts.flow_is_as_written(old, found.text(ref)):
        return kept(_("{path} reads it, and is not as discover writes it", path=found.paths[ref]))
    table_id = at(old, ("nodes", "Processors", 1, "options", "TableID"))
    table = drafts.table_draft(origin, plan, old["nome"], table_id)
    flow = drafts.flow_draft(origin, plan, ref.id, table)
    if table.ref not in found.bodies:
        changes = [table, flow]
    elif _has_key(found.bodies[table.ref], plan):
        changes = [] if drafts.unsealed(flow.body) == drafts.unsealed(old) else [flow]
    elif table.ref not in found.paths or drafts.table_is_as_written(
        old, found.bodies[table.ref], found.text(table.ref)
    ):
        changes = [table, flow]
    else:
        return kept(_("{path} was edited, and its key is not the source's", path=found.paths[table.ref]))
    if not changes:
        return Placement("unchanged", ref)
    if any(found.is_behind(draft.ref) for draft in changes):
        return kept(behind)
    if schedule := misfit(origin, found.resources, flow):
        return kept(_("{ref} runs it in a context that would not fit the new load; take it out there", ref=schedule))
    stored = found.stored.get(table.ref)
    in_doubt = not _has_key(stored.body, plan) if stored else table.ref not in found.bodies
    if in_doubt and (refusal := _refusal(found, [table, flow])):
        return kept(_("a push would refuse the new files: {reason}", reason=refusal))
    return Placement("refreshed", ref, changes)


def _has_key(body: Body, plan: Plan) -> bool:
    table = problems(Table, body)[0]
    return table is not None and table.table_type == "table" and [name.upper() for name in table.key] == plan.key


def _refusal(found: Survey, changes: list[Draft]) -> str | None:
    """Only the tenant knows whether the stored rows can take a new key."""
    versions = {ref: stored.version for ref, stored in found.stored.items()}
    trial = [Change(ref=draft.ref, body=draft.body, base_version=versions.get(draft.ref)) for draft in changes]
    # Its entries in the schedules change with it.
    for ref, stored in found.stored.items():
        entries = stored.body.get("flows") or [] if ref.kind == "schedule" else []
        if (others := [each for each in entries if each["flow_etl_id"] != changes[-1].ref.id]) != entries:
            trial.append(Change(ref=ref, body=stored.body | {"flows": others}, base_version=stored.version))
    try:
        found.checkout.tenant.save(trial, dry_run=True)
    except FindingsError as error:
        return next(finding.message for finding in error.findings if finding.severity == "error")
    return None
