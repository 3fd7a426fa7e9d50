"""How often a password may be tried. The tries are in the catalog, so every server counts them together."""

import math
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

import sqlalchemy as sa

from comporta.catalog.access.login_tries import insert_try, tries_since
from comporta.catalog.database import Database
from comporta.model.errors import ThrottledError
from comporta.model.i18n import _

WINDOW = timedelta(minutes=5)
FOR_BOTH, FOR_A_NAME, FOR_AN_ADDRESS = 5, 20, 30


class TooManyTriesError(ThrottledError):
    def __init__(self, seconds: int) -> None:
        super().__init__(_("too many logins have failed."), _("Try again in {seconds} s.", seconds=seconds))
        self.seconds = seconds


def network_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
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
