"""The tree of commands."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated

import typer

from comporta.cli.commands import COMMANDS, GROUPS
from comporta.cli.shell.call import as_command
from comporta.cli.shell.completion import answer_shells
from comporta.cli.shell.usage import Command, Group
from comporta.model.i18n import _, later


def _typer(summary: str) -> typer.Typer:
    return typer.Typer(
        cls=Group,
        help=_(summary),
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def _show_version(ctx: typer.Context, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from importlib.metadata import version

        typer.echo(f"comporta {version('comporta')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help=_("Print the version."))
    ] = False,
) -> None:
    pass


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Builds the command that `arguments` name, or else all of them, which takes 40 ms more."""
    named = [name for name in COMMANDS if name.split() in (list(arguments[:1]), list(arguments[:2]))]
    app = _typer(later("Runs YAML flows into Delta Lake tables. Start with: comporta demo"))
    app.callback()(_options)
    groups = {"": app}
    for name, summary in GROUPS.items():
        groups[name] = _typer(summary)
        app.add_typer(groups[name], name=name)
    for name in named or COMMANDS:
        function, summary = COMMANDS[name]
        group, _space, verb = name.rpartition(" ")
        groups[group].command(verb, cls=Command, help=_(summary))(
            as_command(name, resolve_name(f"comporta.cli.{function}"))
        )
    answer_shells()
    return app
