"""The variables of a job, and a node's options with them put in."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from comporta.api.jobs import FlowJob
from comporta.engine.session import Session
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.redaction import SECRET_NAME
from comporta.model.values import digest
from comporta.model.variables import (
    BoundSecret,
    EmptyCursor,
    EndOfDay,
    Landing,
    MissingSecret,
    Rendering,
    environment_note,
    in_text,
    plain,
)

TUNING = frozenset(
    {"Timeout", "Concurrency", "Retries", "RequestsPerMinute", "MaxPages", "MaxCalls", "SplitBy", "Slices"}
)
"""Options that change how the rows are fetched, not which, and so are no part of a flow's definition."""
_ACCESS = ("Credential", "Auth")
"""Where a credential leads is a part of its own."""


def job_variables(job: FlowJob, flow: Flow, session: Session) -> dict[str, Any]:
    """The job's variables. Later wins: the environment, the tenant's, the flow's, the caller's, the system's."""
    inherited = session.host.environment()
    environment = {f"ENV_{name}": value for name, value in inherited.items() if re.fullmatch(r"\w+", name)}
    declared = {name: secret for name, secret in session.secrets.items() if secret.option is None}
    session.masks.add_variables(declared, {**environment, **job.variables}, job.flow)
    # A value that the flow or the caller gives under a secret's name is as secret, and as bound.
    given = {name: MissingSecret() if secret.value is None else secret.value for name, secret in declared.items()}
    given |= job.variables
    for name, secret in declared.items():
        if secret.hosts is not None and not isinstance(given[name], MissingSecret):
            given[name] = BoundSecret(name, secret.hosts, given[name])
    system = {
        "StartDate": job.window.first,
        "EndDate": EndOfDay(job.window.last),
        "LastDataPoint": cursor_variable(job.cursor.value, job, flow),
        "LoadType": flow.load_type,
        "LoadTypeField": flow.load_type_column,
        "LoadContext": job.context,
        "RunMode": job.mode,
        "FlowId": job.flow_id,
        "TenantId": job.tenant_id,
        "FlowHash": digest(job.flow),
    }
    return {**environment, **given, **system}


def cursor_variable(value: Any, job: FlowJob, flow: Flow) -> Any:
    if value is None:
        counts = job.cursor.numeric is None and flow.step_back and isinstance(flow.step_back, int)
        return EmptyCursor(True if counts else job.cursor.numeric)
    return value.astimezone(ZoneInfo(job.timezone)) if isinstance(value, datetime) and value.tzinfo else value


def render_options(options: dict[str, Any], landings: Mapping[str, Landing], rendering: Rendering) -> dict[str, Any]:
    return {key: _render(key, options[key], landings.get(key, in_text), rendering) for key in sorted(options)}


def _render(key: str, value: Any, landing: Landing, rendering: Rendering) -> Any:
    if key in TUNING:
        rendering = replace(rendering, used=set(), essence=[])
    elif key in _ACCESS:
        rendering = replace(rendering, essence=[])
    if value is not None:
        rendering.essence.append(key)
    match value:
        case str():
            return landing(value, rendering)
        case list():
            return [_render("", item, landing, rendering) for item in value]
        case dict() if key == "Headers":
            # One may pick the rows, as a company's code does. One that signs in is renewed, and picks none.
            signing = replace(rendering, essence=[])
            return {
                name: _render(name, item, landing, signing if SECRET_NAME.search(name) else rendering)
                for name, item in value.items()
            }
        case dict():
            return {inner: _render(inner, item, landing, rendering) for inner, item in value.items()}
    if value is not None:
        rendering.essence.append(plain(value))
    return value


def warn_of(rendering: Rendering, warn: Callable[[str, str], None], in_secrets: Container[str] = ()) -> None:
    if unknown := [name for name in rendering.unknown if name not in in_secrets]:
        message = _(
            "names in braces that no variable has, and that stay as written: {count}, such as {example}.",
            count=len(set(unknown)),
            example="{" + unknown[0] + "}",
        )
        warn("unknown-variable", message + next(filter(None, map(environment_note, unknown)), ""))
    if rendering.unsafe_bounds:
        message = _(
            "bounds that may miss rows after midnight on the window's final day: {count}, such as {example}. "
            "Compare the column straight with EndDate in quotes.",
            count=len(rendering.unsafe_bounds),
            example=rendering.unsafe_bounds[0],
        )
        warn("window-end", message)
