"""What the nodes of one job share: its host, its warnings and the secrets to keep out of its words."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from zoneinfo import ZoneInfo

from comporta.api.host import JobHost, Login
from comporta.api.jobs import Job
from comporta.api.records import RunWarning
from comporta.columnar.workbench import Workbench
from comporta.model.errors import InvalidError, SourceError, explain
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.redaction import Redactor
from comporta.sources.registry import sources
from comporta.sources.source import Connection, Source, Visit


class Session:
    def __init__(self, job: Job, host: JobHost) -> None:
        self.host = host
        self.bench = Workbench(ZoneInfo(job.timezone), host.scratch, host.cancellation)
        self.warnings: list[RunWarning] = []
        self.redact = Redactor()

    def log(self, line: str) -> None:
        self.host.log(self.redact(line))

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(RunWarning(code=code, message=self.redact(message)))

    def source(self, login: Login, expected: str | None = None) -> Source[Any]:
        key = login.key
        source = sources().get(login.type)
        if source is None or expected not in (None, login.type):
            raise SourceError(
                _("the credential {key} is of type {type}, which cannot be read here.", key=key, type=login.type),
                _("Use one of type {types}.", types=expected or ", ".join(sources())),
            )
        return source

    def connect(self, key: str, expected: str | None, timeout: float | None) -> AbstractContextManager[Connection]:
        login = self.host.login(key)
        source, password = self.source(login, expected), login.password
        if login.password_env and (password := os.environ.get(login.password_env)) is None:
            raise SourceError(
                _(
                    "the credential {key} has its password in {name}, which is not set.",
                    key=key,
                    name=login.password_env,
                ),
                _("Set that environment variable on the machine that runs the flow."),
            )
        self.redact.add([password])
        config, found = problems(source.config, login.config)
        if config is None:
            raise InvalidError(f"{key}: config: {found[0].message}", _("Correct the credential, and push it."))
        return source.connect(config, Visit(key, password, timeout or None, self.host.home, self.bench))

    @contextmanager
    def worded(self) -> Iterator[None]:
        """Whatever goes wrong inside leaves as a ComportaError without secrets."""
        try:
            yield
        except Exception as error:
            # Libraries that hear the signal too, as Arrow does, fail in their own words.
            self.host.cancellation.check()
            worded = explain(error)
            worded.cause, worded.advice = self.redact(worded.cause), self.redact(worded.advice)
            worded.args = (worded.cause,)
            if worded is error:
                raise
            raise worded from error
