"""The variables of a job, and a node's options with them put in."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from comporta.api.jobs import FlowJob
from comporta.engine.session import Session
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.values import digest
from comporta.model.variables import EmptyCursor, EndOfDay, Landing, MissingSecret, Rendering, in_text, plain

TUNING = frozenset(
    {"Timeout", "Concurrency", "Retries", "RequestsPerMinute", "MaxPages", "MaxCalls", "SplitBy", "Slices"}
)
"""Options that change how the rows are fetched, not which, and so are no part of a flow's definition."""


def job_variables(job: FlowJob, flow: Flow, session: Session) -> dict[str, Any]:
    """Later wins: the environment, the tenant's, the flow's, the caller's, the system's."""
    environment = {f"ENV_{name}": value for name, value in session.environment.items() if re.fullmatch(r"\w+", name)}
    secrets = session.host.secret_variables()
    session.redact.add(plain(value) for value in secrets.values() if value is not None)
    secrets = {name: MissingSecret() if value is None else value for name, value in secrets.items()}
    cursor = job.cursor.value
    numeric = (
        True
        if job.cursor.numeric is None and flow.step_back and isinstance(flow.step_back, int)
        else job.cursor.numeric
    )
    if isinstance(cursor, datetime) and cursor.tzinfo:
        cursor = cursor.astimezone(session.bench.zone)
    system = {
        "StartDate": job.window.first,
        "EndDate": EndOfDay(job.window.last),
        "LastDataPoint": EmptyCursor(numeric) if cursor is None else cursor,
        "LoadType": flow.load_type,
        "LoadTypeField": flow.load_type_column,
        "LoadContext": job.context,
        "FlowId": job.flow_id,
        "TenantId": job.tenant_id,
        "FlowHash": digest(job.flow),
    }
    return {**environment, **secrets, **job.variables, **system}


def render_options(options: dict[str, Any], landings: Mapping[str, Landing], rendering: Rendering) -> dict[str, Any]:
    return {key: _render(key, options[key], landings.get(key, in_text), rendering) for key in sorted(options)}


def _render(key: str, value: Any, landing: Landing, rendering: Rendering) -> Any:
    if key in TUNING:
        rendering = replace(rendering, used=set(), essence=[])
    if value is not None:
        rendering.essence.append(key)
    match value:
        case str():
            return landing(value, rendering)
        case list():
            return [_render("", item, landing, rendering) for item in value]
        case dict():
            return {inner: _render(inner, item, landing, rendering) for inner, item in value.items()}
    if value is not None:
        rendering.essence.append(plain(value))
    return value


def warn_of(rendering: Rendering, warn: Callable[[str, str], None]) -> None:
    if rendering.unknown:
        message = _(
            "names in braces that no variable has, and that stay as written: {count}, such as {example}.",
            count=len(set(rendering.unknown)),
            example="{" + rendering.unknown[0] + "}",
        )
        warn("unknown-variable", message)
    if rendering.unsafe_bounds:
        message = _(
            "bounds that may miss rows after midnight on the window's final day: {count}, such as {example}. "
            "Compare the column straight with EndDate in quotes.",
            count=len(rendering.unsafe_bounds),
            example=rendering.unsafe_bounds[0],
        )
        warn("window-end", message)
