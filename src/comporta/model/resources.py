"""The bodies of the other kinds of file, and the header that all share."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from comporta.model import amounts
from comporta.model.copies import TableCopy
from comporta.model.errors import suggestion
from comporta.model.flow import Flow, FlowVariable, Scalar
from comporta.model.i18n import _, later
from comporta.model.schedules import Schedule as Schedule
from comporta.model.secrets import is_host_entry
from comporta.model.shape import Id, Name, Shape, Whole, invalid

MAX_CONNECTIONS, RETRIES = 4, 2
Concealment = Literal["blank", "hash", "partial"]
_NOME = later("The name that people see.")


class Header(Shape):
    id: Id | None = Field(
        None, description=later("Unique within its kind, and never changed. The variables have none.")
    )
    kind: Literal["flow", "table", "credential", "variables", "schedule", "agent", "dw-desk"] = Field(
        description=later("What the file is.")
    )
    lumo: Literal["v2"] = Field(description=later("The version of the file's format."))
    tenant_id: Id = Field(alias="tenantId", description=later("The tenant that owns it, as given to init."))


def _duration(value: Any) -> Any:
    if amounts.duration(str(value)) is None:
        raise invalid(_("must be a duration such as 12h or 7d."))
    return value


class ColumnNote(Shape):
    label: str | None = Field(None, description=_NOME)
    description: str | None = Field(None, description=later("What the column holds."))
    mask: str | None = Field(None, description=later("How a report should format its values. Comporta only keeps it."))


class Check(Shape):
    not_null: list[Name] = Field([], description=later("Columns that must have a value in every row."))
    unique: list[Name] = Field([], description=later("Columns whose values, together, must not repeat."))
    sql: Name | None = Field(None, description=later("A condition that every row must meet, in DuckDB's dialect."))
    severity: Literal["error", "warning"] = Field(
        "error", description=later("An error stops the commit; a warning lets it through.")
    )

    @model_validator(mode="after")
    def _one_rule(self) -> "Check":
        if sum(map(bool, (self.not_null, self.unique, self.sql))) != 1:
            raise invalid(_("needs exactly one of not_null, unique and sql."))
        return self

    def __str__(self) -> str:
        return self.sql or f"{'unique' if self.unique else 'not_null'}({', '.join(self.unique or self.not_null)})"


EVERYONE = "*"


def original_name(name: str) -> str:
    """The name of the table that a clone's table stands for."""
    return re.sub(r"(?<=.)(_clone_[0-9]+_*)+$", "", name)


class AccessRule(Shape):
    users: list[Name] = Field([], description=later("The users to whom the rule applies, by name, or * for all."))
    groups: list[Name] = Field([], description=later("The groups to whose members the rule applies."))
    rows: Name | None = Field(
        None,
        description=later("The rows that they see: a condition in DuckDB's dialect. By default, all."),
        examples=["UF = 'SP'"],
    )
    conceal: dict[Name, Concealment] = Field(
        {}, description=later("The columns that they see only as blank, hash or partial."), examples=[{"CPF": "blank"}]
    )

    @model_validator(mode="before")
    @classmethod
    def _no_slip(cls, data: Any) -> Any:
        """Elsewhere a misspelt or empty key has no effect. Here it would show what it was to hide."""
        for key, value in data.items() if isinstance(data, dict) else ():
            if key not in (known := cls.known_keys()):
                raise invalid(_("has the unknown key {key}.", key=key) + suggestion(str(key), known))
            if value is None and key in ("rows", "conceal"):
                raise invalid(_("has nothing in {key}. Fill it in, or remove it.", key=key))
        return data

    @model_validator(mode="after")
    def _names_someone(self) -> "AccessRule":
        if not (self.users or self.groups):
            raise invalid(_("names no one. Give it users or groups."))
        return self


class Table(Shape):
    nome: Name = Field(description=later("The table's name, also in SQL."))
    description: str | None = Field(None, description=later("What the table holds."))
    table_type: Literal["table", "datalake"] = Field("table", description=later("The kind of table."))
    key_type: Literal["unique", "duplicate"] = Field(
        "duplicate", description=later("A unique table holds one row per key.")
    )
    key_columns: list[Name] = Field([], description=later("The columns that tell one row from another."))
    partition_column: str | None = Field(None, description=later("The column that partitions a datalake table."))
    columns: dict[str, ColumnNote | None] = Field(
        {}, description=later("Labels by 'NAME (Type)'. They only describe: the flow's output sets the schema.")
    )
    desk_id: Whole | None = Field(None, alias="deskId", description=later("The desk that holds the table."))
    origin_flow_id: Whole | None = Field(None, alias="originFlowId", description=later("The flow it was made for."))
    checks: list[Check] = Field(
        [], description=later("Rules that the rows must meet before a commit."), examples=[[{"sql": "VALOR >= 0"}]]
    )
    access: list[AccessRule] | None = Field(
        None,
        description=later(
            "Which viewers see which rows and columns. It is closed to the others. Only an admin sets it."
        ),
        examples=[[{"groups": ["diretoria"]}]],
    )
    deliver: list[TableCopy] = Field(
        [],
        description=later("The copies that follow the table, in other databases or in files."),
        examples=[[{"credential": "bi", "table": "public.clientes"}]],
    )
    history: StrictBool | Annotated[list[Name], Field(min_length=1)] = Field(
        False,
        description=later(
            "Keep each state of each key in the table <nome>_history: true, or the columns to keep beside the key."
        ),
        examples=[True],
    )
    retention: Annotated[str, BeforeValidator(_duration)] = Field(
        "7d", description=later("How far back an undo, or a query as of an earlier time, reaches.")
    )
    grace: Annotated[str, BeforeValidator(_duration)] = Field(
        "1h", description=later("How long a replaced file stays for whoever is reading it. At most the retention.")
    )
    wall_times: Literal["timestamp_ntz", "timestamp"] = Field(
        "timestamp_ntz",
        description=later(
            "The Delta Lake type of times without a zone. Microsoft Fabric needs timestamp: the same digits, as UTC."
        ),
    )
    deletion_vectors: StrictBool = Field(
        False,
        description=later(
            "Mark the rows that leave a file, and do not write its rest again. Every reader must support them."
        ),
        examples=[True],
    )

    @property
    def unique(self) -> bool:
        return self.key_type == "unique"

    @property
    def kept_for(self) -> timedelta:
        return amounts.duration(self.retention) or timedelta()

    @property
    def files_kept_for(self) -> timedelta:
        return min(amounts.duration(self.grace) or timedelta(), self.kept_for)

    @property
    def key(self) -> list[str]:
        return self.key_columns if self.unique else []

    @property
    def history_table(self) -> "Table | None":
        """Its history, as a table that can be read."""
        if not (self.history and self.key):
            return None
        shared = {name: getattr(self, name) for name in ("columns", "desk_id", "access", "retention", "grace")}
        return Table.model_construct(nome=f"{self.nome}_history", **shared)

    @property
    def lookups(self) -> list[str]:
        """The names of the tables that its access rules look into."""
        if not self.access:
            return []
        from comporta.model.sql.row_conditions import looked_up

        return [name for rule in self.access for name in looked_up(rule.rows or "")]


class Credential(Shape):
    nome: Name = Field(description=_NOME)
    key: Name = Field(description=later("What a node's Credential option names."))
    type: Annotated[Name, AfterValidator(lambda name: "postgresql" if name == "postgres" else name)] = Field(
        description=later("The kind of database.")
    )
    agent_id: Id | None = Field(None, alias="agentId", description=later("The agent that can reach the database."))
    config: dict[str, Any] = Field(
        {}, description=later("Where the database is; the keys depend on type. Values take {VARIABLES}.")
    )
    password: str | None = Field(
        None,
        description=later(
            "Write-only: it is stored encrypted, and leaves a workspace's file. Editors can query with it but not "
            "read it. A change of address, agent or TLS drops it. A {VARIABLE} names a secret variable instead, and "
            "stays in the file."
        ),
    )
    password_env: str | None = Field(
        None, description=later("An environment variable that holds the password."), examples=["ERP_PASSWORD"]
    )
    max_connections: Whole = Field(
        MAX_CONNECTIONS, ge=1, le=1000, description=later("The most that all runs together open. The others wait.")
    )
    retries: Whole = Field(
        RETRIES, ge=0, le=20, description=later("How often a run starts again after a failure that may pass.")
    )


class AgentOverride(Shape):
    token_id: Id = Field(alias="tokenId", description=later("The agent's id."))
    value: Scalar = Field(None, description=later("The value on that agent."))


def _host(text: str) -> str:
    if not is_host_entry(text):
        raise invalid(_("must be a host, such as api.example.com, *.example.com, erp:5432 or http://erp:8080."))
    return text


class GlobalVariable(FlowVariable):
    is_secret: StrictBool = Field(
        False,
        description=later(
            "If true, the values are stored encrypted, leave a workspace's file, and are masked. Unless "
            "hosts binds it, any editor can still read it through a script or an HTTP node."
        ),
    )
    hosts: list[Annotated[str, AfterValidator(_host)]] = Field(
        [],
        description=later("For a secret: the only hosts that may receive it. On a server, only an admin sets them."),
        examples=[["api.example.com"]],
    )
    required: StrictBool = Field(
        False,
        description=later(
            "Each tenant sets its own: a deploy gives the file's value to no other, and a run that uses it fails "
            "while it has none."
        ),
    )
    description: str | None = Field(None, description=later("What the variable is for."))
    agent_overrides: list[AgentOverride] = Field([], description=later("Other values, for runs on particular agents."))

    @model_validator(mode="after")
    def _binds_only_a_secret(self) -> "GlobalVariable":
        if self.hosts and not self.is_secret:
            raise invalid(_("has hosts, which only a secret can have. Add is_secret: true, or remove them."))
        return self


class Variables(Shape):
    items: list[GlobalVariable] = Field([], description=later("Variables that every flow sees."))

    def on_agent(self, agent: int, *, secret: bool) -> dict[str, Any]:
        """The values of the secret variables, or of the others. A required one with none is as a missing secret."""
        values = (
            (item, next((each.value for each in item.agent_overrides if each.token_id == agent), item.value))
            for item in self.items
        )
        return {
            item.key: value for item, value in values if (item.is_secret or (item.required and value is None)) == secret
        }


class Agent(Shape):
    nome: Name = Field(description=_NOME)
    descricao: str | None = Field(None, description=later("A note about the agent."))
    ativo: bool = Field(True, description=later("If false, it is given no work."))


class Desk(Shape):
    nome: Name = Field(description=_NOME)
    descricao: str | None = Field(None, description=later("A note about the desk."))


SHAPES: dict[str, type[Shape]] = {
    "flow": Flow,
    "table": Table,
    "credential": Credential,
    "variables": Variables,
    "schedule": Schedule,
    "agent": Agent,
    "dw-desk": Desk,
}
