"""Logging in and out, a user's own password, and a tenant's first admin.

A password may be tried only so often. The tries are in the catalog, so every server counts them together.
"""

import math
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

import sqlalchemy as sa

from comporta.api.access import Login, PasswordChange, Setup
from comporta.catalog.access import user_tokens, users
from comporta.catalog.access.login_tries import delete_tries, insert_try, tries_since
from comporta.catalog.access.users import User
from comporta.catalog.database import Database
from comporta.catalog.site import Site
from comporta.model.errors import ComportaError, NotAllowedError, SignedOutError, ThrottledError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.tenant.access import passwords
from comporta.tenant.access.identity import Caller
from comporta.tenant.access.members import enrol
from comporta.tenant.access.verifiers import renewed

_IN_A_BROWSER, _IN_A_TERMINAL, _SETUP_CODE = timedelta(hours=12), timedelta(days=30), timedelta(days=1)
WINDOW = timedelta(minutes=5)
FOR_BOTH, FOR_A_NAME, FOR_AN_ADDRESS = 5, 20, 30


def claimed(site: Site, name: str) -> tuple[User | None, list[int]]:
    """The user of a name, and their tenants."""
    with site.database.read() as connection:
        user = users.find_user(connection, name)
        return user, list(users.roles_of(connection, user.id if user else 0))


def log_in(site: Site, asked: Login, address: str) -> str:
    wrong = SignedOutError(_("the name or the password is wrong."), _("Try again, or ask an admin for a new password."))
    user = _proven(site, asked.name, asked.password, address, wrong)
    verifier = renewed(site, user.name, has_password=True, secret=asked.password, verifier=user.verifier)
    with site.database.write() as connection:
        _require_unchanged(connection, user, wrong)
        users.update_user(connection, user.id, verifier=verifier)
        return _open_session(connection, user.id, asked, address)


def log_out(site: Site, caller: Caller) -> None:
    """An API token stays: other programs may be using it."""
    if caller.is_session:
        with site.database.write() as connection:
            user_tokens.delete_token(connection, caller.token_id)


def change_password(site: Site, caller: Caller, asked: PasswordChange, address: str) -> None:
    """Ends the user's other sessions."""
    wrong = NotAllowedError(_("the current password is wrong."), _("Try again, or ask an admin for a new password."))
    user = _proven(site, caller.name, asked.current, address, wrong)
    kept = passwords.to_keep(site, asked.password, user.name)
    with site.database.write() as connection:
        _require_unchanged(connection, user, wrong)
        users.replace_password(connection, user.id, kept)
        user_tokens.delete_sessions(connection, user.id, but=caller.token_id)


def offer_setup(site: Site, tenant: int) -> str | None:
    """A code that makes the first admin, if the tenant has no user."""
    with site.database.write() as connection:
        if users.members_of(connection, tenant):
            return None
        return user_tokens.insert_setup_code(connection, tenant, datetime.now(UTC) + _SETUP_CODE)


def set_up(site: Site, asked: Setup, address: str) -> str:
    def tenant(connection: sa.Connection) -> int:
        if (found := user_tokens.tenant_to_set_up(connection, asked.code)) is None:
            raise NotAllowedError(
                _("the setup code is wrong, used or more than a day old."),
                advise(
                    _("Log in, or add a user on the server's machine with: comporta user add"),
                    _("Log in, or ask an admin to add you."),
                ),
            )
        return found

    # Before the costly hash, and again when the code is spent.
    with site.database.read() as connection:
        tenant(connection)
    kept = passwords.to_keep(site, asked.password, asked.name)
    with site.database.write() as connection:
        admin = enrol(connection, tenant(connection), asked.name, "admin", kept, sponsored=False)
        return _open_session(connection, admin.id, asked, address)


def _proven(site: Site, name: str, password: str, address: str, wrong: ComportaError) -> User:
    """The user, if the password is theirs. A name that nobody has takes the same steps."""
    network = network_of(address)
    with site.database.read() as connection:
        user = users.find_user(connection, name)
        usual = user is not None and user.last_address == network
        # Whoever is locked out takes no turn from the others.
        require_tries_left(connection, name, network, usual)
    with passwords.a_turn():
        take_try(site.database, name, network, usual)
        if not passwords.matches(password, user.password_hash if user else None) or user is None:
            raise wrong
    with site.database.write(durable=False) as connection:
        delete_tries(connection, name, network)
    return user


def _require_unchanged(connection: sa.Connection, user: User, wrong: ComportaError) -> None:
    """The password may have been reset while it was being checked."""
    if (now := users.find_user(connection, user.name)) is None or now.password_hash != user.password_hash:
        raise wrong


def _open_session(connection: sa.Connection, user_id: int, asked: Login, address: str) -> str:
    users.update_user(connection, user_id, last_address=network_of(address))
    expires = datetime.now(UTC) + (_IN_A_BROWSER if asked.cookie else _IN_A_TERMINAL)
    return user_tokens.insert_token(connection, "cps", user_id, expires_when=expires)[1]


class TooManyTriesError(ThrottledError):
    def __init__(self, seconds: int) -> None:
        super().__init__(_("too many logins have failed."), _("Try again in {seconds} s.", seconds=seconds))
        self.seconds = seconds


def network_of(address: str) -> str:
    """What tries are counted by: the address, or for IPv6 its /64, which one subscriber has whole."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def require_tries_left(connection: sa.Connection, name: str, network: str, usual: bool) -> None:
    """From the `usual` network, that of the user's last login, failures elsewhere do not lock them out."""
    now = datetime.now(UTC)
    tries = tries_since(connection, now - WINDOW, name, network)
    counted = (
        (FOR_BOTH, [each for each in tries if each.same_name and each.same_address]),
        (FOR_A_NAME, [each for each in tries if each.same_name and not usual]),
        (FOR_AN_ADDRESS, [each for each in tries if each.same_address]),
    )
    if ends := [found[-most].when + WINDOW for most, found in counted if len(found) >= most]:
        raise TooManyTriesError(math.ceil((max(ends) - now).total_seconds()))


def take_try(database: Database, name: str, network: str, usual: bool) -> None:
    """It counts as failed from the start, or many at once would all get through."""
    with database.write(durable=False) as connection:
        require_tries_left(connection, name, network, usual)
        insert_try(connection, now := datetime.now(UTC), name, network, kept_since=now - WINDOW)
