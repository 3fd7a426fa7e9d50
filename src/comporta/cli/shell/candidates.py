"""What the Tab key offers beyond commands, flags and choices. It asks no tenant and no server."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath

import typer

from comporta.model.errors import ComportaError
from comporta.model.refs import FOLDERS, VARIABLES, slug

_USUAL_NAME = re.compile(r"(.*)--([0-9]+)")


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
