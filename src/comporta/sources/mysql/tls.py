"""A credential's TLS settings, as PyMySQL takes them."""

import ssl
from typing import Any

from comporta.formats.access import certificates
from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.sources.mysql.source import Config
from comporta.sources.visit import Visit


def tls_arguments(config: Config, visit: Visit) -> dict[str, Any]:
    mode = config.sslmode or ("verify-full" if config.sslrootcert else "prefer")
    if mode == "disable":
        return {"ssl_disabled": True}
    if mode == "prefer" and not (config.sslrootcert or config.sslcert):
        return {}
    names = (config.sslrootcert, config.sslcert, config.sslkey)
    authority = certificates(visit.home / config.sslrootcert, visit.runtime.reach) if config.sslrootcert else None
    certificate, key = (visit.path(name) if name else None for name in names[1:])
    # Not the default context, whose strict checks refuse the certificates that MySQL makes for itself.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "verify-full"
    try:
        if authority:
            context.load_verify_locations(authority)
        elif mode.startswith("verify"):
            context.load_default_certs()
        else:
            context.verify_mode = ssl.CERT_NONE
        if certificate:
            # With no password at all, OpenSSL would ask for one at the terminal.
            context.load_cert_chain(certificate, key, password="")
    except (OSError, ValueError) as error:
        raise SourceError(
            _(
                "the TLS files of the credential {key} ({files}) cannot be read: {reason}.",
                key=visit.credential,
                files=", ".join(filter(None, names)),
                reason=error,
            ),
            _("Give PEM files, and a key that has no password. A relative path starts at the workspace."),
        ) from None
    return {"ssl": context}
