"""The demo command."""

import os
import shlex
import sys
import threading
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comporta.cli.serve import JOBS, PORT, serve_folder, tell_how_to_connect
from comporta.cli.shell.call import Call
from comporta.cli.shell.options import argument, flag
from comporta.cli.shell.progress import watching
from comporta.model.i18n import _, number

if TYPE_CHECKING:
    from comporta.server.serve import Listening

"""Not 5432, which a PostgreSQL on this machine may want later."""


def demo(
    call: Call,
    folder: Annotated[Path | None, argument("DIR", _("A new or empty folder; by default, comporta-demo."))] = None,
    serve: Annotated[bool, flag("--serve", _("Open it in the web app. A demo that is there is used again."))] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help=_("For --serve; 0 takes any that is free."))] = PORT,
) -> None:
    from comporta.demo.tour import is_demo

    call.refuse_server()
    if folder is None and call.workspace != Path():
        folder = call.workspace
    if folder is None and serve and is_demo(Path()):
        folder = Path()
    names = (Path("comporta-demo" + (f"-{index}" if index > 1 else "")) for index in count(1))
    root = folder or next(name for name in names if not name.exists() or (serve and is_demo(name)))
    if serve:
        _serve(call, root, port)
    else:
        _tour(call, root)


def _serve(call: Call, root: Path, port: int) -> None:
    from comporta.demo.tour import is_demo, take_tour
    from comporta.server.pages import lacking_app
    from comporta.server.sockets import USUAL_SQL_PORT, Ports
    from comporta.workspace.folder import WorkspaceFolder

    if not is_demo(root):
        with watching(call) as watch:
            take_tour(root, watch)

    folder = WorkspaceFolder.find(root)

    def greet(at: "Listening", setup_link: str | None) -> None:
        link = setup_link or at.url
        call.out.line(_("Serving the demo in {path}. Stop with Ctrl-C.", path=root), "bold")
        if setup_link:
            call.out.line(_("Choose your name and password at this link, which works once: {link}", link=link))
        else:
            call.out.line(_("Log in at {link}", link=link))
            call.out.line(_("For a new password, run in that folder: comporta user password NAME"))
        call.answer(
            {"path": str(root.resolve()), "url": at.url, "link": link, **tell_how_to_connect(call, at, folder.tenant)}
        )
        if call.may_ask and not lacking_app():
            _open_browser(link)

    serve_folder(call, folder, Ports("127.0.0.1", port, (USUAL_SQL_PORT, 0)), JOBS, greet)


def _open_browser(link: str) -> None:
    import webbrowser

    # With no desktop it would be a text browser, which takes over the terminal and cannot run the app.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _tour(call: Call, root: Path) -> None:
    from comporta.demo.tour import CHANGES, take_tour

    with watching(call) as watch:
        stops = take_tour(root, watch)
    out = call.out
    out.line(_("1. Made a workspace in {path}, with an invented ERP in erp.duckdb.", path=root), "bold")
    out.line("\n" + _("2. Loaded five tables in full."), "bold")
    out.table([_("table"), _("rows")], [[stop.table, number(stop.first.inserted)] for stop in stops], [1])
    out.line("\n" + _("3. Changed the ERP."), "bold")
    out.line("\n".join(f"- {_(change)}" for change in CHANGES))
    out.line("\n" + _("4. Loaded again, each table with its own load pair."), "bold")
    headings = [_("table"), _("load pair"), _("read"), _("inserted"), _("updated"), _("deleted"), _("unchanged")]
    cells = []
    for stop in stops:
        run = stop.second
        counts = (run.rows_in, run.inserted, run.updated, run.deleted, run.unchanged)
        cells.append([stop.table, stop.pair, *map(number, counts)])
    out.table(headings, cells, range(2, 7))
    out.line()
    for stop in stops:
        out.line(f"{stop.table}: {stop.lesson}")
        out.warnings(stop.second.warnings)
    out.line("\n" + _("Try next:"), "bold")
    out.line(f"  cd {shlex.quote(str(root))}")
    for command in (
        'sql "SELECT STATUS, count(*), sum(VALOR_TOTAL) FROM pedidos GROUP BY ALL"',
        "flow run flow:vendas --context Temporal:Month:Current",
        "flow verify flow:pedidos",
        "flow run flow:pedidos --context KeySweep",
        "flow undo flow:pedidos",
        "table history table:pedidos",
    ):
        out.line(f"  comporta {command}")
    out.line("\n" + _("Or see it in the web app, with: comporta demo --serve"))
    results = [{"table": stop.table, "pair": stop.pair, "runs": [stop.first, stop.second]} for stop in stops]
    call.answer({"path": str(root.resolve()), "results": results})
