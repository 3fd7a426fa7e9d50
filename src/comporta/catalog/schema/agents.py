"""Agents' tokens, reports and jobs."""

import sqlalchemy as sa

from comporta.catalog.schema.base import SERIAL, Instant, metadata, numbered_table, tenant_table

agent_tokens = tenant_table(
    "agent_tokens",
    sa.Column("agent_id", sa.Integer, primary_key=True),
    # Null once revoked. The row stays, so that the built-in agent never takes over the agent's jobs.
    sa.Column("digest", sa.Text, unique=True),
    sa.Column("issued_at", Instant, nullable=False),
)

agent_processes = sa.Table(
    "agent_processes",
    metadata,
    # Both are 0 for the built-in agent, which serves several tenants.
    sa.Column("tenant_id", sa.Integer, primary_key=True),
    sa.Column("agent_id", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("report", sa.Text, nullable=False),
    sa.Column("last_seen_when", Instant, nullable=False),
    # Null once a server has seen it pass.
    sa.Column("online_until", Instant),
    sa.Column("stopped", sa.Boolean, nullable=False),
)

# A row lasts only while its holder waits for it.
jobs = numbered_table(
    "jobs",
    sa.Column("tenant_id", sa.Integer, sa.ForeignKey("tenants.id"), nullable=False),
    sa.Column("agent_id", sa.Integer, nullable=False),
    sa.Column("holder", sa.Text, nullable=False),
    # Null for a job that only looks.
    sa.Column("run_id", SERIAL),
    sa.Column("terms", sa.Text, nullable=False),
    sa.Column("cancelled", sa.Boolean, nullable=False),
    # From here to `outcome`: of one try, and null between tries.
    sa.Column("lease", sa.Text, unique=True),
    sa.Column("process", sa.Text),
    sa.Column("built_in", sa.Boolean),
    sa.Column("taken_when", Instant),
    sa.Column("expires_at", Instant),
    # How many lines have come, and those that the holder has yet to take.
    sa.Column("heard", sa.BigInteger),
    sa.Column("lines", sa.JSON(none_as_null=True)),
    sa.Column("progress", sa.JSON(none_as_null=True)),
    # The version of each table that it has read.
    sa.Column("pins", sa.JSON(none_as_null=True)),
    sa.Column("outcome", sa.Text),
    sa.Column("job", sa.Text, nullable=False),
)
