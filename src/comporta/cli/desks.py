"""Commands: desks."""

from comporta.cli.call import Commands

COMMANDS: Commands = {}
