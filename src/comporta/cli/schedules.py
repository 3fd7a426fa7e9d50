"""Commands: schedules."""

from comporta.cli.call import Commands

COMMANDS: Commands = {}
