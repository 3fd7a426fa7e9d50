"""What the nodes of one job share: its host, its warnings and the secrets to keep out of its words."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from comporta.api.host import JobHost, Login
from comporta.api.jobs import FlowJob, Job
from comporta.api.records import RunWarning
from comporta.columnar.runtime import Runtime
from comporta.engine.credentials import resolved
from comporta.engine.definition import address_of
from comporta.engine.typed_secrets import TypedSecrets
from comporta.model.approvals import require_approved_odbc
from comporta.model.bodies import SECRET_CONFIG
from comporta.model.codes import is_doubt
from comporta.model.errors import ComportaError, InvalidError, SourceError, explain
from comporta.model.i18n import _
from comporta.model.logins import is_key, shown, url_parts
from comporta.model.masks import Masks
from comporta.model.messages import advise
from comporta.model.problems import problems
from comporta.model.redaction import Redactor
from comporta.model.secrets import Secret
from comporta.model.sql.table_names import Mention
from comporta.sources.odbc.strings import fields_of
from comporta.sources.registry import sources
from comporta.sources.source import C, Connection, Source
from comporta.sources.visit import Visit


@dataclass(frozen=True)
class Access:
    """All that it takes to connect."""

    login: Login
    source: Source[Any]
    config: Any
    visit: Visit
    on_connect: Callable[[Connection], None] = lambda _connection: None
    """Called with each connection that an extractor is given, before its first query."""


class Session:
    def __init__(self, job: Job, host: JobHost) -> None:
        self.host, self._approved_odbc = host, job.approved_odbc
        self._given = job.variables if isinstance(job, FlowJob) else {}
        self.runtime = Runtime(ZoneInfo(job.timezone), host.scratch, host.cancellation, host.reach)
        self.warnings: list[RunWarning] = []
        self.masks = Masks()
        self.redact = self.masks.text
        self.typed = TypedSecrets(lambda: self.secrets, self.masks)
        self.read: dict[str, int] = {}
        """The rows of each node so far."""
        self.addresses: list[str] = []
        """A hash of each database that was read."""
        self.live = False
        """Some query read no snapshot."""
        self._tables = job.tables if isinstance(job, FlowJob) else {}
        self.read_together: list[int] = []
        """The tenant's tables that the job reads, as they all stand when it first asks for one."""

    def tables_called(self, name: str) -> list[int]:
        return [table] if (table := self._tables.get(name.casefold())) else []

    def tables_for(self, mentions: Iterable[Mention]) -> dict[str, int]:
        """By the names as the SQL writes them, since DuckDB folds the case of ASCII letters only."""
        spelt = {each.name.encode().lower(): each.name for each in mentions}
        return {name: id for name in spelt.values() for id in self.tables_called(name)}

    @cached_property
    def secrets(self) -> Mapping[str, Secret]:
        return self.host.secret_variables()

    def log(self, line: str) -> None:
        self.host.log(self.redact(line))

    def progress(self, node: str, rows: int) -> None:
        """Reports a node's rows so far. It never steps back, though slices' rows are counted again when passed on."""
        if rows >= self.read.get(node, 0):
            self.read[node] = rows
            self.host.progress(node, rows)

    def warn(self, code: str, message: str, doubt: bool | None = None) -> None:
        """Adds a warning. Unless `doubt` says, its code makes it a doubt or a notice."""
        doubt = is_doubt(code) if doubt is None else doubt
        self.warnings.append(RunWarning(code=code, message=self.redact(message), doubt=doubt))

    def login(self, key: str, expected: str | None = None, values: Mapping[str, Any] | None = None) -> Login:
        """The login of a credential's key or a connection URL, with its password, wherever that is kept.

        `values` are the variables of the node that asks. Without a flow there are only the tenant's.
        """
        login = self.unresolved(key)
        if expected not in (None, login.type):
            raise _wrong_type(login, [expected])
        if template := login.template:
            # Before any error can quote one.
            self.masks.add(map(template.values.get, template.masked), guarded=False)
            login = resolved(login, values or {}, self._given, self.host.environment())
        # A URL in an ENV_ variable is the operator's own.
        if login.type == "odbc" and self._approved_odbc is not None and key not in self.host.environment().values():
            require_approved_odbc(login.key, login.config, login.password, self._approved_odbc)
        password = login.password
        if login.password_env and (password := self.host.password_in(login.password_env)) is None:
            raise SourceError(
                _(
                    "the credential {key} has its password in {name}, which is not set.",
                    key=key,
                    name=login.password_env,
                ),
                _("Set that environment variable on the machine that runs the flow."),
            )
        login = login.model_copy(update={"password": password})
        self.masks.add(secrets_of(login))
        return login

    def unresolved(self, key: str) -> Login:
        """It serves to count connections, and not to make one."""
        return self.host.login(key) if is_key(key) else _from_url(key)

    def access(self, login: Login) -> Access:
        source = source_of(login)
        config = config_of(login, source.config)
        if not is_key(login.key) and config.model_extra:
            raise InvalidError(
                _("{url} has a setting that is not known: {name}.", url=login.key, name=next(iter(config.model_extra))),
                _("The settings are {names}.", names=", ".join(config.known_keys())),
            )
        visit = Visit(login.key, login.password, None, self.host.home, self.runtime, self.warn, self.log, login.retries)
        self.addresses.append(address_of(login, config))
        return Access(login, source, config, replace(visit, on_live_read=self._note_live))

    def _note_live(self) -> None:
        self.live = True

    @contextmanager
    def connect(self, access: Access) -> Iterator[Connection]:
        with self.host.connection_slot(access.login), access.source.connect(access.config, access.visit) as connection:
            yield connection

    @contextmanager
    def worded(self) -> Iterator[None]:
        """Whatever goes wrong inside leaves as a ComportaError without secrets."""
        try:
            yield
        except Exception as error:
            # Libraries that hear the signal too, as Arrow does, fail in their own words.
            self.host.cancellation.check()
            worded = without_secrets(error, self.redact)
            if worded is error:
                raise
            raise worded from error


def without_secrets(error: Exception, redact: Redactor) -> ComportaError:
    worded = explain(error)
    worded.cause, worded.advice = redact(worded.cause), redact(worded.advice)
    worded.args = (worded.cause,)
    return worded


def source_of(login: Login) -> Source[Any]:
    if login.type not in sources():
        raise _wrong_type(login, sources())
    return sources()[login.type]


def config_of(login: Login, shape: type[C]) -> C:
    config, found = problems(shape, login.config)
    if config is None:
        raise InvalidError(
            f"{login.key}: config: {found[0].message}",
            advise(_("Correct the credential, and push it."), _("Correct the credential."), "credentials"),
        )
    return config


def secrets_of(login: Login) -> list[str | None]:
    return [login.password, *(text for name in SECRET_CONFIG for text in _secrets(name, login.config.get(name)))]


def _secrets(name: str, value: Any) -> list[str]:
    """The secrets in a write-only key of `config`. Of a service account, only the private key: errors name the rest."""
    with suppress(ValueError, TypeError):
        value = parsed if isinstance(parsed := json.loads(value), dict) else value
    value = (fields_of(value) or value) if isinstance(value, str) and name == "secureFields" else value
    if not isinstance(value, dict):
        return [] if value is None else [str(value)]
    private = [item for key, item in value.items() if key.startswith("private_key")]
    return list(map(str, private or value.values()))


def _wrong_type(login: Login, types: Iterable[str]) -> SourceError:
    return SourceError(
        _("the credential {key} is of type {type}, which cannot be read here.", key=login.key, type=login.type),
        _("Use one of type {types}.", types=", ".join(types)),
    )


def _from_url(url: str) -> Login:
    if (parts := url_parts(url)) is None:
        raise InvalidError(
            _("the Credential is neither a credential's key nor a connection URL."),
            _("A URL looks like postgresql://user:password@host:5432/database."),
        )
    return Login(key=shown(url), type=parts[0], config=parts[1], password=parts[2])
