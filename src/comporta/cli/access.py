"""Commands: access."""

from typing import TYPE_CHECKING

from comporta.cli.call import Call, Commands

if TYPE_CHECKING:
    from comporta.tenant.estate import Estate


def welcome(call: Call, estate: "Estate", url: str) -> None:
    """What a server that has just started says about who can log in."""


COMMANDS: Commands = {}
