"""The commands for the files that are uploaded to a tenant."""

from pathlib import Path
from typing import Annotated

import typer

from comporta.cli.shell.call import Call
from comporta.cli.shell.options import argument, flag, text_option
from comporta.cli.shell.terminal import clock
from comporta.model.i18n import _, later, number

FileName = Annotated[str, argument(later("NAME"), _("The file's name in the tenant."))]


def put(
    call: Call,
    files: Annotated[list[Path], argument(later("FILE"), _("A file on this machine, or several."))],
    name: Annotated[str | None, text_option(later("NAME"), _("Its name in the tenant; by default, its own."))] = None,
    replace: Annotated[bool, flag("--replace", _("Put it in the place of a file of the same name."))] = False,
) -> None:
    from comporta.library.files import put_files
    from comporta.model.uploads import SCHEME

    done = []
    for file in put_files(call.tenant, files, name and _bare(name), replace):
        done.append(file)
        call.out.line(_("Uploaded {size} bytes as {path}", size=number(file.size), path=SCHEME + file.name))
    call.answer({"results": done})


def list_files(call: Call) -> None:
    listed, zone = call.tenant.files.list(), call.tenant.timezone
    cells = [
        [x.name, number(x.size), clock(x.uploaded_when, zone), x.uploaded_by or "-", x.sha256[:12], _refs(x.flow_ids)]
        for x in listed.files
    ]
    headings = [_("name"), _("bytes"), _("when"), _("user"), "SHA-256", _("read by")]
    call.out.table(headings, cells, right=[1], whole=True)
    call.out.zone(zone)
    call.answer({"results": listed.files, "matched": len(listed.files), "maxBytes": listed.max_bytes})


def get(
    call: Call,
    name: FileName,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar=later("FILE"), help=_("The file to write, or its folder.")),
    ] = None,
    force: Annotated[bool, flag("--force", _("Write over a file that exists."))] = False,
) -> None:
    from comporta.library.files import get_file

    path = get_file(call.tenant, _bare(name), output or Path(), force)
    size = path.stat().st_size
    text = _("Wrote {size} bytes to {path}.", size=number(size), path=path)
    call.say({"path": str(path.resolve()), "size": size}, text)


def remove(
    call: Call, name: FileName, force: Annotated[bool, flag("--force", _("Remove it though flows read it."))] = False
) -> None:
    from comporta.model.uploads import file_name

    call.tenant.files.remove(name := file_name(_bare(name)), force)
    call.say({"name": name}, _("Removed the file {name}.", name=name))


def _bare(name: str) -> str:
    """A name may be copied from a flow's `Path`."""
    from comporta.model.uploads import upload_pattern

    return upload_pattern(name) or name


def _refs(flows: list[int]) -> str:
    return ", ".join(f"flow:{id}" for id in flows)
