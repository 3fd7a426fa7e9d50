"""The flags by which `serve` and `agent start` open folders and environment variables to jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.model.errors import UsageError
from comporta.model.i18n import _, later

if TYPE_CHECKING:
    from comporta.agent.config import Allowed

AllowRead = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow-read", metavar="DIR", help=_("A further folder or file that jobs may read; may be repeated.")
    ),
]
AllowWrite = Annotated[
    list[Path] | None,
    typer.Option("--allow-write", metavar="DIR", help=_("One that jobs may also change; may be repeated.")),
]
AllowEnv = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-env", metavar=later("NAME"), help=_("An environment variable that flows may read; may be repeated.")
    ),
]


def allowed_by(read: Sequence[Path] | None, write: Sequence[Path] | None, names: Sequence[str] | None) -> "Allowed":
    from comporta.agent.config import Allowed
    from comporta.model.environment import is_own_setting

    variables = tuple(name.strip() for each in names or () for name in each.split(","))
    if own := next(filter(is_own_setting, variables), None):
        raise UsageError(
            _("{name} is a setting of the server, which no flow may read.", name=own), _("Take it out of --allow-env.")
        )
    return Allowed(tuple(map(_checked, read or ())), tuple(map(_checked, write or ())), variables)


def _checked(path: Path) -> Path:
    from comporta.sandbox.folders import enclosing_site
    from comporta.sandbox.reach import resolved

    if not path.exists():
        raise UsageError(_("{path} does not exist.", path=path), _("Make it or mount it first, or correct the flag."))
    if site := enclosing_site(path):
        raise UsageError(
            _("{path} holds a site or its backup, which no job may read.", path=site),
            _("Name a folder outside it. Flows read tables with ExtractLakehouse."),
        )
    return resolved(path)
