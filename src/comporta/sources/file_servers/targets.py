"""What the path of a file to be written tells: its type, and the credential that it takes."""

import re
from pathlib import PurePath

from comporta.model.errors import UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise


def file_kind(path: str, type: str | None) -> str:
    kind = type or PurePath(path.strip()).suffix.lower().removeprefix(".")
    if kind not in ("csv", "csv-br", "parquet", "xlsx"):
        raise UsageError(
            _("{path} does not tell its type.", path=path), _("End it in .csv, .parquet or .xlsx, or give the type.")
        )
    return kind


def credential_type(path: str, has_credential: bool) -> str | None:
    """The type of credential that writes there, or None for a disk, whose drive has only one letter."""
    found = re.match(r"\s*([A-Za-z][A-Za-z0-9]+)://", path)
    if (scheme := found[1].lower() if found else None) not in (None, "sftp", "s3"):
        raise UsageError(
            _("files cannot be written to {scheme}://.", scheme=scheme),
            _("Give a path on this machine, or one that starts with sftp:// or s3://."),
        )
    if re.match(r"\s*\w+://[^/]*:[^/]*@", path):
        raise UsageError(_("the path holds a password."), _("The login and its password go in the credential."))
    steps = re.split(r"[/\\]", path.strip())
    if {"*", "?", "\0"} & set(path) or steps[-1] in ("", ".", "..") or (scheme and len(steps) < 4):
        raise UsageError(_("{path} is not the name of one file.", path=path), _("End it in a name, with no wildcard."))
    if scheme and not has_credential:
        raise UsageError(
            _("a path that starts with {scheme}:// needs a credential.", scheme=scheme),
            advise(_("Make one with: comporta new credential"), _("Choose another, or make one."), "credentials"),
        )
    if has_credential and not scheme:
        raise UsageError(
            _("a credential is named, but {path} is not on a server.", path=path),
            _("Start the path with sftp:// or s3://, or take the credential out."),
        )
    return scheme
