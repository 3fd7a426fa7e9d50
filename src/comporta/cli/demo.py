"""demo."""

import shlex
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from comporta.cli.call import Call
from comporta.cli.watching import watching
from comporta.model.i18n import _, number


def demo(
    call: Call,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help=_("A new or empty folder; by default, comporta-demo."))
    ] = None,
) -> None:
    from comporta.demo.tour import CHANGES, take_tour

    call.refuse_server()
    if folder is None and call.workspace != Path():
        folder = call.workspace
    names = (Path("comporta-demo" + (f"-{index}" if index > 1 else "")) for index in count(1))
    root = folder or next(name for name in names if not name.exists())
    with watching(call) as watch:
        stops = take_tour(root, watch)

    def show() -> None:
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

    results = [{"table": stop.table, "pair": stop.pair, "runs": [stop.first, stop.second]} for stop in stops]
    call.answer({"path": str(root.resolve()), "results": results}, show)
