"""What a tenant's warehouse and executor may be."""

import re

from comporta.catalog.site import TenantRow
from comporta.model.errors import RefusedError, UsageError
from comporta.model.i18n import _

# Only what Arrow, Delta Lake and other engines all read alike, with no escaping.
_URI = re.compile(r"s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/(?!\.+(/|$))[A-Za-z0-9_.-]+)*")


def warehouse_uri(text: str | None) -> str | None:
    if text is not None and not _URI.fullmatch(text := text.rstrip("/")):
        # Not shown, since it may hold a key.
        raise UsageError(
            _("--warehouse is not of the form s3://bucket/prefix."),
            _("Write the prefix with letters, digits and . _ - / only. Keys and the address go in AWS_* variables."),
        )
    return text


def require_sound(about: TenantRow) -> None:
    if about.executor == "ray" and not about.warehouse:
        raise RefusedError(
            _("Ray's tasks cannot reach a warehouse on this machine's disk."),
            _("Use --executor threads, or a tenant made with --warehouse s3://bucket/prefix."),
        )
