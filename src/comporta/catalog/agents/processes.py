"""Agents' tokens, and the processes that have called with them."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from comporta.api.assignments import Report
from comporta.catalog.access.tokens import new_token, token_digest
from comporta.catalog.database import Database, upsert
from comporta.catalog.schema.agents import agent_processes, agent_tokens
from comporta.model.errors import UsageError
from comporta.model.i18n import _

_LEASE_VARIABLE = "COMPORTA_LEASE_SECONDS"
_REMEMBERED = timedelta(hours=1)
"""An agent's last process is remembered for ever, and the earlier ones for this long."""

_TOKENS, _PROCESSES = agent_tokens.c, agent_processes.c
_OWNER = sa.select(_TOKENS.tenant_id, _TOKENS.agent_id).where(_TOKENS.digest == sa.bindparam("digest"))
_ISSUED = sa.select(_TOKENS.agent_id, _TOKENS.digest).where(_TOKENS.tenant_id == sa.bindparam("tenant"))
_OF_TENANT = agent_processes.select().where(_PROCESSES.tenant_id.in_([0, sa.bindparam("tenant")]))
_OF_AGENT = sa.and_(_PROCESSES.tenant_id == sa.bindparam("tenant"), _PROCESSES.agent_id == sa.bindparam("agent"))
_ONE = sa.and_(_OF_AGENT, _PROCESSES.id == sa.bindparam("process"))
_STOPPED = sa.select(_PROCESSES.stopped).where(_ONE)
_SET = agent_processes.update().where(_ONE, ~_PROCESSES.stopped)
_SET_OFFLINE = agent_processes.update().where(_OF_AGENT).values(online_until=None)


class AgentKey(NamedTuple):
    tenant: int
    agent: int


BUILT_IN = AgentKey(0, 0)


class Process(NamedTuple):
    report: Report
    last_seen_when: datetime
    online: bool


def lease_length() -> timedelta:
    """How long a job's lease lasts, which is also how long a silent agent counts as online."""
    text = os.environ.get(_LEASE_VARIABLE) or "30"
    with suppress(ValueError):
        if 1 <= float(text) <= 3600:
            return timedelta(seconds=float(text))
    raise UsageError(_("{name} is {value}.", name=_LEASE_VARIABLE, value=text), _("Give it a number from 1 to 3600."))


@dataclass(frozen=True)
class AgentTokens:
    database: Database

    def issue(self, key: AgentKey) -> str:
        """Makes a token for the agent, replacing its last."""
        token = new_token("cpa")
        row = {"tenant_id": key.tenant, "agent_id": key.agent, "digest": token_digest(token)}
        with self.database.write() as connection:
            connection.execute(_SET_OFFLINE, key._asdict())
            upsert(connection, agent_tokens, **row, issued_at=datetime.now(UTC))
        return token

    def revoke(self, key: AgentKey) -> None:
        own = agent_tokens.update().filter_by(tenant_id=key.tenant, agent_id=key.agent)
        with self.database.write() as connection:
            connection.execute(_SET_OFFLINE, key._asdict())
            connection.execute(own.values(digest=None))

    def owner(self, token: str) -> AgentKey | None:
        found = self.database.row(_OWNER, {"digest": token_digest(token)})
        return AgentKey(*found) if found else None

    def issued(self, tenant: int) -> dict[int, bool]:
        """For each agent that has ever had one, whether it has one now."""
        return {agent: digest is not None for agent, digest in self.database.rows(_ISSUED, {"tenant": tenant})}


@dataclass(frozen=True)
class Processes:
    database: Database

    def note(self, key: AgentKey, report: Report) -> None:
        now, place = datetime.now(UTC), {**key._asdict(), "process": report.process}
        values = {"report": report.model_dump_json(), "last_seen_when": now, "online_until": now + lease_length()}
        with self.database.write(durable=False) as connection:
            if connection.execute(_SET, place | values).rowcount or connection.scalar(_STOPPED, place):
                return
            old = agent_processes.delete().where(_OF_AGENT, _PROCESSES.last_seen_when < now - _REMEMBERED)
            connection.execute(old, key._asdict())
            new = {"tenant_id": key.tenant, "agent_id": key.agent, "id": report.process, "stopped": False}
            connection.execute(agent_processes.insert(), new | values)

    def of_tenant(self, tenant: int) -> dict[int, list[Process]]:
        """Each agent's processes, the built-in one's under 0, sorted so that the latest online one is last."""
        rows = self.database.rows(_OF_TENANT, {"tenant": tenant})
        now = datetime.now(UTC)
        found: dict[int, list[Process]] = {}
        for row in rows:
            online = row.online_until is not None and row.online_until > now
            process = Process(Report.model_validate_json(row.report), row.last_seen_when, online)
            found.setdefault(row.agent_id, []).append(process)
        return {agent: sorted(each, key=lambda one: (one.online, one.last_seen_when)) for agent, each in found.items()}

    def excuse_silence(self) -> None:
        """Gives the agents that were online more time to call, since no server was there to answer."""
        were_online = agent_processes.update().where(_PROCESSES.online_until.is_not(None), _PROCESSES.agent_id != 0)
        self.database.change(were_online.values(online_until=datetime.now(UTC) + lease_length()), durable=False)

    def note_silence(self, tenant: int) -> None:
        silent = sa.and_(_PROCESSES.tenant_id == tenant, _PROCESSES.online_until < datetime.now(UTC))
        if self.database.value(sa.select(sa.exists().where(silent))):
            self.database.change(agent_processes.update().where(silent).values(online_until=None), durable=False)


def mark_seen(connection: sa.Connection, key: AgentKey, process: str) -> bool:
    """Records that a process has called, and returns False if it has said that it is stopping."""
    now = datetime.now(UTC)
    values = {"process": process, "last_seen_when": now, "online_until": now + lease_length()}
    return bool(connection.execute(_SET, key._asdict() | values).rowcount)


def mark_stopped(connection: sa.Connection, key: AgentKey, process: str) -> None:
    values = {"process": process, "last_seen_when": datetime.now(UTC), "online_until": None, "stopped": True}
    connection.execute(_SET, key._asdict() | values)
