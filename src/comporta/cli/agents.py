"""Commands: agents."""

from comporta.cli.call import Commands

COMMANDS: Commands = {}
