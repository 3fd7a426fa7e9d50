"""Loads the invented ERP, changes it, and loads it again."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import duckdb

from comporta.api.desks import Publishing
from comporta.api.records import RunRecord
from comporta.api.runs import RunRequest, Watch
from comporta.library.connect import init_workspace, open_checkout
from comporta.model.errors import ComportaError, RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _, later
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.workspace.desks import publish
from comporta.workspace.folder import PRIVATE
from comporta.workspace.push import push
from comporta.workspace.schemas import set_up_editor

_ZONE = "America/Sao_Paulo"
CHANGES = (
    later("one customer moved and one was deleted"),
    later("two orders came in, three were invoiced and one was deleted"),
    later("three bills were issued, and one from months ago was paid"),
    later("six events were logged"),
)
# By flow: the context of the second run, and what it shows.
_STOPS = {
    1: ("Total", later("everything was replaced, so the deleted customer is gone.")),
    2: ("Temporal:Days:7", later("the last 7 days were replaced, so the deleted order's items are gone.")),
    3: ("Temporal:Days:7", later("the window goes by three dates, so it caught the old bill that was paid.")),
    4: ("Incremental", later("only what changed was read. The deleted order is still there, until a sweep.")),
    5: ("Incremental", later("the new events were added, and the old ones were left alone.")),
}
# By flow. The last one stays a draft.
_DESKS = {1: 1, 2: 1, 3: 2, 4: 1}
_MARK = Path(PRIVATE, "demo")


@dataclass(frozen=True)
class Stop:
    table: str
    pair: str
    first: RunRecord
    second: RunRecord
    lesson: str


def is_demo(root: Path) -> bool:
    """Whether a tour was taken here, to its end."""
    return (root / _MARK).is_file()


def take_tour(root: Path, watch: Watch) -> list[Stop]:
    if root.exists() and (root.is_file() or any(root.iterdir())):
        raise RefusedError(_("{path} is not an empty folder.", path=root), _("Name a new one."))
    _copy_files(root)
    _change_erp(root, "erp.sql")
    folder, _zone = init_workspace(root, 1, _ZONE)
    set_up_editor(folder)
    with open_checkout(root) as checkout:
        push(checkout, [])
        for id, desk in _DESKS.items():
            publish(checkout, Ref("flow", id), Publishing(desk_id=desk), watch)

        def run(flow: int, context: str) -> RunRecord:
            record = checkout.tenant.run(RunRequest(flow_id=flow, context=context), watch)
            if not record.success:
                raise ComportaError(record.message)
            return record

        first = {flow: run(flow, "Total") for flow in _STOPS}
        _change_erp(root, "changes.sql")
        resources = checkout.pushed()
        stops = []
        for id, (context, lesson) in _STOPS.items():
            flow = resources.get(Flow, id)
            table = resources.get(Table, flow.table_ids[0])
            pair = f"{flow.load_type} + {flow.mode(unique=table.unique)}"
            stops.append(Stop(table.nome, pair, first[id], run(id, context), _(lesson)))
    (root / _MARK).touch()
    return stops


def _copy_files(root: Path) -> None:
    for folder in (files(__package__) / "workspace").iterdir():
        (root / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            (root / folder.name / file.name).write_bytes(file.read_bytes())


def _change_erp(root: Path, script: str) -> None:
    with duckdb.connect(root / "erp.duckdb", config={"autoinstall_known_extensions": False}) as erp:
        erp.execute(f"SET TimeZone = '{_ZONE}'")
        erp.execute((files(__package__) / script).read_text(encoding="utf-8"))
