"""Help and usage errors in the user's language.

Typer's own are in English and mostly bypass gettext, and its errors quote values, which could be secrets. It does not
export the classes of those errors, so this file and completion.py import private modules, and its version is pinned.
"""

from collections.abc import Iterable
from typing import IO, Any

import typer
from typer._click import Command as AnyCommand
from typer._click import Context, HelpFormatter, Parameter, exceptions
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from comporta.cli.commands import COMMANDS
from comporta.cli.shell.terminal import printable
from comporta.model.errors import suggestion
from comporta.model.i18n import _, later, number

COMMON_FLAGS = ("--format", "--workspace", "--server", "--no-input", "--no-color", "--help")
_PLACEHOLDERS: dict[object, str] = {int: "N", str: later("TEXT")}

Declared = TyperArgument | TyperOption


class _MistakeError(exceptions.UsageError):
    ctx: Context

    def show(self, file: IO[Any] | None = None) -> None:
        path = self.ctx.command_path
        verb = path.removeprefix(f"{self.ctx.find_root().info_name}").strip()
        error = f"Error: {verb}: {self.message}" if verb else f"Error: {self.message}"
        advice = _("See more with: {command} --help", command=path)
        typer.echo(printable(f"{error}\n{_usage(self.ctx)}\n{advice}"), file, err=True)


class _Translated(AnyCommand):
    """Gives a command or a group our help and our usage errors."""

    def format_help(self, ctx: Context, formatter: HelpFormatter) -> None:
        formatter.write(f"{_usage(ctx)}\n\n")
        formatter.write_text(self.help or "")
        for title, entries in _help_sections(ctx).items():
            if entries:
                with formatter.section(title):
                    formatter.write_dl(entries)

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, [] if args == ["--"] else args)
        except exceptions.NoArgsIsHelpError:
            raise
        except exceptions.UsageError as error:
            raise _MistakeError(_cause(ctx, error), ctx) from None


class Command(_Translated, TyperCommand):
    pass


class Group(_Translated, TyperGroup):
    def resolve_command(self, ctx: Context, args: list[str]) -> tuple[str | None, AnyCommand | None, list[str]]:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            cause = _("there is no command {name}.", name=args[0]) + suggestion(args[0], self.commands)
            raise _MistakeError(cause, ctx)
        return super().resolve_command(ctx, args)


def own_parameters(command: AnyCommand) -> list[Declared]:
    return [each for each in command.params if isinstance(each, Declared) and each.opts[0] not in COMMON_FLAGS]


def synopsis(command: AnyCommand) -> str:
    """The part of a usage line that follows the command's name."""
    if isinstance(command, TyperGroup):
        return _("COMMAND")
    needed = [each for each in own_parameters(command) if each.required or isinstance(each, TyperArgument)]
    return " ".join([*(term(each) if each.required else f"[{term(each)}]" for each in needed), _("[OPTIONS]")])


def term(parameter: Declared) -> str:
    """A parameter as it is typed: `REF`, `--dry-run`, `--tail N`."""
    if isinstance(parameter, TyperArgument):
        return _placeholder(parameter) + "..." * (parameter.nargs != 1)
    flags = ", ".join(sorted(parameter.opts, key=len))
    return flags if parameter.is_flag else f"{flags} {_placeholder(parameter)}"


def meaning(parameter: Declared) -> str:
    if "--help" in parameter.opts:
        return _("Show this help.")
    if parameter.default is None or isinstance(parameter.default, bool):
        return parameter.help or ""
    return f"{parameter.help} {_('Default: {value}.', value=parameter.default)}"


def _placeholder(parameter: Declared) -> str:
    if parameter.metavar:
        return _(parameter.metavar)
    kind = parameter.type_descriptor
    return "|".join(kind.choices) if kind.choices else _(_PLACEHOLDERS[kind.annotation])


def _usage(ctx: Context) -> str:
    return _("Usage: {command}", command=f"{ctx.command_path} {synopsis(ctx.command)}")


def _help_sections(ctx: Context) -> dict[str, list[tuple[str, str]]]:
    def rows(parameters: Iterable[Parameter]) -> list[tuple[str, str]]:
        return [(term(each), meaning(each)) for each in parameters if isinstance(each, Declared)]

    command, own = ctx.command, own_parameters(ctx.command)
    common = [each for each in command.get_params(ctx) if each not in own]
    if isinstance(command, TyperGroup):
        # Typer puts the groups last.
        order = [name.split()[0] for name in COMMANDS]
        names = command.commands if ctx.parent else sorted(command.commands, key=order.index)
        verbs = [(name, command.commands[name].help or "") for name in names]
        return {_("Commands"): verbs, _("Options"): rows([*own, *common])}
    return {
        _("Arguments"): rows(each for each in own if isinstance(each, TyperArgument)),
        _("Options"): rows(each for each in own if isinstance(each, TyperOption)),
        _("Options of every command"): rows(common),
    }


def _cause(ctx: Context, error: exceptions.UsageError) -> str:
    """Words a usage error. It quotes no value, since a misplaced one could be a secret."""
    options = {
        flag: each for each in ctx.command.get_params(ctx) if isinstance(each, TyperOption) for flag in each.opts
    }
    match error:
        case exceptions.MissingParameter(param=TyperArgument() | TyperOption() as parameter):
            return _("{name} is missing.", name=term(parameter))
        case exceptions.BadParameter(param=TyperArgument() | TyperOption() as parameter):
            return _bad_value(parameter)
        case exceptions.NoSuchOption(option_name=name) if name in COMMON_FLAGS:
            return _("{name} goes after the command's whole name.", name=name)
        case exceptions.NoSuchOption(option_name=name):
            near = suggestion(name.lstrip("-"), [flag for flag in options if flag.startswith("--")])
            return _("there is no option {name}.", name=name) + near
        case exceptions.BadOptionUsage(option_name=name) if options[name].is_flag:
            return _("{name} takes no value.", name=name)
        case exceptions.BadOptionUsage(option_name=name):
            return _("{name} needs a value.", name=name)
    return _("there are too many arguments. Put text that holds spaces in quotes.")


def _bad_value(parameter: Declared) -> str:
    name = parameter.opts[0] if isinstance(parameter, TyperOption) else _placeholder(parameter)
    if choices := parameter.type_descriptor.choices:
        return _("{name} must be one of {choices}.", name=name, choices=", ".join(choices))
    if parameter.min is not None and parameter.max is not None:
        limits = {"least": number(int(parameter.min)), "most": number(int(parameter.max))}
        return _("{name} must be a whole number from {least} to {most}.", name=name, **limits)
    return _("{name} names a path that cannot be read.", name=name)
