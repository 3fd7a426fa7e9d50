"""What a change set must pass before it is committed."""

from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.warehouse.changes import ChangeSet


def check_change(change: ChangeSet) -> None:
    """The commit itself checks nothing: neither that the files exist nor that the counts hold."""
    snapshot, counts = change.snapshot, change.counts
    found = snapshot.storage.filesystem.get_file_info([file.path for file in change.add])
    for file, info in zip(change.add, found, strict=True):
        if info.size != file.size:
            raise ComportaError(
                _("the staged file {path} is missing or incomplete.", path=file.path),
                _("Check that nothing else writes to that folder, then run again."),
            )
    if change.rows_after != len(snapshot.rows) + counts.inserted - counts.deleted or counts.inserted < 0:
        raise ComportaError(
            _("the files planned for table:{id} do not hold the rows that were counted.", id=snapshot.table),
            _("If another program wrote to the table, load it again with --context Total. If not, report this."),
        )
