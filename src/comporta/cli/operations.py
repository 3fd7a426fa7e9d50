"""Commands: operations."""

from comporta.cli.call import Commands

COMMANDS: Commands = {}
