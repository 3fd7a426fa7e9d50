"""An alert as e-mail."""

import os
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from urllib.parse import unquote, urlsplit

from comporta.catalog.alerts import Alert
from comporta.model.certificates import refused_certificate
from comporta.model.connection_failures import explained
from comporta.model.errors import ComportaError, RefusedError, UsageError
from comporta.model.i18n import _
from comporta.model.redaction import Redactor
from comporta.tenant.alerts.mail_tokens import Client, oauth_advice, oauth_client, token_for

URL_VARIABLE, _FROM_VARIABLE = "COMPORTA_SMTP_URL", "COMPORTA_SMTP_FROM"
TIMEOUT = 15
_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_LONGEST_SUBJECT = 200


@dataclass(frozen=True)
class MailServer:
    scheme: str
    host: str
    port: int
    sender: Address
    user: str
    password: str = field(repr=False)
    client: Client | None
    """With one, the user is the mailbox, and logs in with a token."""


def mail_server() -> MailServer | None:
    """The mail server that the environment names, if any."""
    if not (url := os.environ.get(URL_VARIABLE)):
        return None
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port or _PORTS[parts.scheme]
        if not host or parts.scheme not in _PORTS or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
    except (ValueError, KeyError):
        raise UsageError(
            _("{name} is not the URL of a mail server.", name=URL_VARIABLE),
            _("Write smtp://user:password@host:587, smtps://… or smtp+plain://…, with the password percent-encoded."),
        ) from None
    client = oauth_client()
    if parts.scheme == "smtp+plain" and (parts.username or client):
        raise UsageError(
            _("{name} would send its password unencrypted.", name=URL_VARIABLE), _("Use smtp:// or smtps://.")
        )
    if (sender := _address(os.environ.get(_FROM_VARIABLE, ""))) is None:
        raise UsageError(
            _("{name} does not hold an e-mail address.", name=_FROM_VARIABLE), _("Set it to the sender of the alerts.")
        )
    user = unquote(parts.username or "") or (sender.addr_spec if client else "")
    return MailServer(parts.scheme, host, port, sender, user, unquote(parts.password or ""), client)


def send_mail(alert: Alert, address: str, raised_when: datetime, key: str) -> None:
    """`key` is the same in each try, so that a mailbox can tell a repeat. A RefusedError is final."""
    if (recipient := _address(address)) is None:
        raise RefusedError(_("this is not an e-mail address."), _("Correct it in the schedule's sendmail_emails."))
    if (server := mail_server()) is None:
        raise ComportaError(
            _("no mail server is set."),
            _("Set {url} and {sender} for the server.", url=URL_VARIABLE, sender=_FROM_VARIABLE),
        )
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"], message["Date"] = server.sender, recipient, format_datetime(raised_when)
    # What looks like an encoded word would be decoded, line breaks and all.
    message["Subject"] = " ".join(alert.subject.split()).replace("=?", "= ?")[:_LONGEST_SUBJECT]
    message["Message-ID"], message["Auto-Submitted"] = f"<{key}@{server.sender.domain}>", "auto-generated"
    message.set_content(alert.body)
    hide = Redactor()
    hide.add([server.password])
    try:
        _hand_over(server, message, hide)
    except smtplib.SMTPRecipientsRefused as error:
        [(code, text)] = error.recipients.values()
        cause = _("the mail server refused the address: {reason}.", reason=_reason(hide, code, text))
        raise (RefusedError if code >= 500 else ComportaError)(cause, _("Check the address.")) from None
    except (OSError, UnicodeError) as error:
        if refused := refused_certificate(error):
            cause = _("the certificate of {place} is not trusted: {reason}.", place=server.host, reason=refused.reason)
            raise ComportaError(cause, refused.advice) from None
        reason = explained(_reason(hide, *_said(error)))
        raise ComportaError(
            _("the mail server {host} failed: {reason}.", host=server.host, reason=reason),
            _("Check {name}.", name=URL_VARIABLE),
        ) from None


def _hand_over(server: MailServer, message: EmailMessage, hide: Redactor) -> None:
    context = ssl.create_default_context()
    link = (
        smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT, context=context)
        if server.scheme == "smtps"
        else smtplib.SMTP(server.host, server.port, timeout=TIMEOUT)
    )
    with closing(link):
        if server.scheme == "smtp":
            link.starttls(context=context)
        if server.user:
            _log_in(link, server, hide)
        link.send_message(message)
        # It has the message by now.
        with suppress(OSError):
            link.quit()


def _log_in(link: smtplib.SMTP, server: MailServer, hide: Redactor) -> None:
    link.ehlo_or_helo_if_needed()
    try:
        if server.client:
            _log_in_by_token(link, server.user, server.client, hide)
        else:
            link.login(server.user, server.password)
    except smtplib.SMTPServerDisconnected:
        raise
    except smtplib.SMTPException as error:
        facts = {"host": server.host, "user": server.user, "reason": _reason(hide, *_said(error))}
        by_password = _("Check the user and the password in {name}.", name=URL_VARIABLE) + " " + oauth_advice()
        by_token = _(
            "Check that the client may send as that mailbox. On Microsoft 365 it needs SMTP.SendAsApp and access to "
            "the mailbox, where SMTP AUTH must be on."
        )
        cause = _("the mail server {host} refused the login of {user}: {reason}.", **facts)
        raise ComportaError(cause, by_token if server.client else by_password) from None


def _log_in_by_token(link: smtplib.SMTP, user: str, client: Client, hide: Redactor, refused: str | None = None) -> None:
    token, is_new = token_for(client, TIMEOUT, refused)
    login = f"user={user}\x01auth=Bearer {token}\x01\x01"
    hide.add([token, login], guarded=False)
    # A second challenge tells of a refusal, and takes an empty answer. A token is too long for the command's line.
    answers = iter([login])
    try:
        link.auth("XOAUTH2", lambda challenge=None: next(answers, ""), initial_response_ok=False)
    except smtplib.SMTPAuthenticationError:
        if is_new or refused:
            raise
        _log_in_by_token(link, user, client, hide, token)


def _address(text: str) -> Address | None:
    """One address, with or without a name."""
    with suppress(ValueError, MessageError, IndexError, AttributeError, TypeError):
        header = SMTP.header_factory("To", text)
        found: list[Address] = list(header.addresses)
        if text.isprintable() and not header.defects and len(found) == 1 and found[0].username and found[0].domain:
            return found[0]
    return None


def _said(error: Exception) -> tuple[object, ...]:
    return (error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else (error,)


def _reason(hide: Redactor, *said: object) -> str:
    text = " ".join(each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in said)
    return " ".join(hide(text).split())[:300].rstrip(".")
