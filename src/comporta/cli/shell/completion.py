"""Tab completion: the script for each shell, and the words that it offers. It asks no tenant and no server."""

import os
import re
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import typer
from typer._click.shell_completion import CompletionItem, add_completion_class, split_arg_string
from typer._completion_classes import BashComplete, FishComplete, ZshComplete, completion_init
from typer._completion_shared import get_completion_script

from comporta.cli.shell.call import Call
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.refs import FOLDERS, VARIABLES, slug

_USUAL_NAME = re.compile(r"(.*)--([0-9]+)")
_PROGRAMS = ("comporta", "lumo")
_BASH_SCRIPT = """\
_%(program)s_completion() {
    local line
    COMPREPLY=()
    while IFS= read -r line; do
        [[ $line ]] && COMPREPLY+=("$line")
    done <<< "$(COMP_TYPED="${COMP_LINE:0:COMP_POINT}" COMP_WORD="$2" %(variable)s=complete_bash "${1/#~\\//$HOME/}")"
    return 0
}
complete -o default -F _%(program)s_completion %(program)s"""
# Typer's own leaves its variable set when nothing is offered, and from then on every command only completes.
_POWERSHELL_SCRIPT = """\
Register-ArgumentCompleter -Native -CommandName %(program)s -ScriptBlock {
    param($word, $command, $cursor)
    try {
        $Env:%(variable)s = "complete_powershell"
        $Env:_TYPER_COMPLETE_ARGS = "$command".PadRight($cursor).Substring(0, $cursor - $command.Extent.StartOffset)
        $Env:_TYPER_COMPLETE_WORD_TO_COMPLETE = $word
        %(program)s | Where-Object { $_ } | ForEach-Object {
            $value, $help = $_ -split ":::"
            [System.Management.Automation.CompletionResult]::new($value, $value, "ParameterValue", $help)
        }
    } finally {
        $Env:%(variable)s = $Env:_TYPER_COMPLETE_ARGS = $Env:_TYPER_COMPLETE_WORD_TO_COMPLETE = $null
    }
}"""


def references(ctx: typer.Context, incomplete: str, kind: str | None) -> list[str]:
    """The references of one kind, or of any. With one kind, a bare slug completes too."""
    names = {each: _names(ctx, each) for each in ([kind] if kind else FOLDERS)}
    if kind and not f"{kind}:".startswith(incomplete) and ":" not in incomplete:
        return names[kind]
    return [each if each == VARIABLES.kind else f"{each}:{name}" for each, found in names.items() for name in found]


def _names(ctx: typer.Context, kind: str) -> list[str]:
    """The slugs or ids of a kind, from the files' names, since parsing a large workspace would take seconds."""
    from comporta.workspace.folder import WorkspaceFolder

    with suppress(ComportaError, OSError):
        folder = WorkspaceFolder.find(Path(ctx.params.get("workspace") or "").expanduser())
        paths = folder.resource_paths(kind)
        usual = {path: found for path in paths if (found := _USUAL_NAME.fullmatch(PurePosixPath(path).stem))}
        slugs = Counter(slug(found[1]) for found in usual.values())
        names = {
            name if slugs[name := slug(found[1])] == 1 and name.strip("0123456789") else found[2]
            for found in usual.values()
        }
        for path in set(paths) - usual.keys():
            from comporta.workspace.files import read_file

            if (ref := read_file(folder, path).ref) and ref.kind == kind:
                names.add(str(ref.id))
        return sorted(names)
    return []


def kinds() -> list[str]:
    return list(FOLDERS)


def kinds_or_nodes(ctx: typer.Context) -> list[str]:
    """Completes `KIND` or `node KIND`."""
    match ctx.params.get("kind"):
        case ["node"]:
            from comporta.nodes.registry import node_kinds

            return list(node_kinds())
        case [_kind, *_more]:
            return []
    return [*FOLDERS, "node"]


def credential_types() -> list[str]:
    from comporta.sources.registry import SERVICES, sources

    return [*sources(), *SERVICES]


def codes() -> list[str]:
    from comporta.model.codes import CODES

    return sorted(CODES)


def contexts() -> list[str]:
    """The contexts of a run. One that takes a number is offered with an example, to edit."""
    today = date.today()
    windows = ["Days:7", "Days:30", "Future:30", "Month:Current", "Month:Previous", f"Month:{today.month}-{today.year}"]
    windows += ["Months:3", "Year:Current", f"Year:{today.year}", f"Range:{today.replace(day=1)}..{today}"]
    return ["Total", "Incremental", "KeySweep", "Reconcile", *(f"Temporal:{window}" for window in windows)]


class _Bash(BashComplete):
    """Splits the typed line itself, since bash's words end at a colon and `flow:vendas` would be three."""

    def get_completion_args(self) -> tuple[list[str], str]:
        # The mark makes a word of the cursor's place, also after a space.
        _program, *words, last = split_arg_string(os.environ["COMP_TYPED"] + "|")
        return words, last.removesuffix("|")

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        """Bash replaces only its own last word."""
        value = incomplete.partition("=")[2] if incomplete.startswith("-") else incomplete
        kept = value.removesuffix(os.environ["COMP_WORD"])
        return [CompletionItem(each.value.removeprefix(kept)) for each in super().get_completions(args, incomplete)]


def _whole_words(items: list[CompletionItem], incomplete: str) -> list[CompletionItem]:
    """Zsh and fish replace all of `--context=Temporal:Y`, and so must be offered all of it."""
    option = incomplete[: incomplete.find("=") + 1] if incomplete.startswith("-") else ""
    return [CompletionItem(option + each.value, help=each.help) for each in items]


class _Zsh(ZshComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        return _whole_words(super().get_completions(args, incomplete), incomplete)

    def format_completion(self, item: CompletionItem) -> str:
        """Typer's own doubles an apostrophe, which zsh reads as none."""
        return super().format_completion(item).replace("''", "'\\''")


class _Fish(FishComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        return _whole_words(super().get_completions(args, incomplete), incomplete)


def answer_shells() -> None:
    """Registers our answers to the completion scripts with Typer."""
    completion_init()
    add_completion_class(_Bash, "bash")
    add_completion_class(_Zsh, "zsh")
    add_completion_class(_Fish, "fish")


def completion(
    call: Call, shell: Annotated[Literal["bash", "zsh", "fish", "powershell"], typer.Argument(help=_("Your shell."))]
) -> None:
    text = "\n\n".join(_script(shell, program) for program in _PROGRAMS)
    call.say({"shell": shell, "script": text}, text)


def _script(shell: str, program: str) -> str:
    variable = f"_{program.upper()}_COMPLETE"
    if own := {"bash": _BASH_SCRIPT, "powershell": _POWERSHELL_SCRIPT}.get(shell):
        return own % {"program": program, "variable": variable}
    return get_completion_script(prog_name=program, complete_var=variable, shell=shell)
