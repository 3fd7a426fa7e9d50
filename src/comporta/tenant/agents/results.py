"""An agent's result, held against its job and against the files that it uploaded."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from comporta.api.files import Column, DataFile, Folder
from comporta.api.jobs import (
    AnyJob,
    Inspection,
    InspectJob,
    LoadJob,
    LoadResult,
    Result,
    Rows,
    Staged,
    SweepJob,
    SweepResult,
)
from comporta.columnar.parquet import bounds_of
from comporta.columnar.types import STAMP_FIELDS, arrow_type
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.tenant.agents.uploads import uploads_of
from comporta.tenant.runs.host import EmbeddedHost

_NAME = re.compile(r"[0-9a-f]{32}(-full)?\.parquet")


def checked_result(job: AnyJob, sent: dict[str, Any], host: EmbeddedHost, lease: str) -> Result:
    """Its files get their paths here, and their statistics from their own footers."""
    folder = uploads_of(host.tenant, host.holder.name, lease)
    try:
        match job:
            case LoadJob():
                return _load(job, LoadResult.model_validate(sent), folder)
            case SweepJob():
                sweep = SweepResult.model_validate(sent)
                _require_distinct(sweep.files)
                schema = _schema(sweep.columns, [])
                return sweep.model_copy(update={"files": [_file(each, schema, folder) for each in sweep.files]})
        return (Inspection if isinstance(job, InspectJob) else Rows).model_validate(sent)
    except ValueError:
        raise _unsound(_("it is not in the form of this version of Comporta")) from None


def _load(job: LoadJob, result: LoadResult, folder: Folder) -> LoadResult:
    if sorted(each.table_id for each in result.staged) != sorted(sink.table_id for sink in job.sinks):
        raise _unsound(_("its tables are not those of the job"))
    _require_distinct([file for each in result.staged for file in each.files])
    return result.model_copy(update={"staged": [_staged(each, folder) for each in result.staged]})


def _staged(staged: Staged, folder: Folder) -> Staged:
    schema = _schema(staged.columns, STAMP_FIELDS)
    files = [_file(each, schema, folder) for each in staged.files]
    if (held := sum(file.rows for file in files)) != (counted := staged.rows_in - staged.discarded):
        raise _unsound(_("it counts {counted} rows, and its files hold {held}", counted=number(counted), held=held))
    return staged.model_copy(update={"files": files})


def _schema(columns: list[Column], more: list[pa.Field]) -> pa.Schema:
    try:
        return pa.schema([*(pa.field(column.name, arrow_type(column.type)) for column in columns), *more])
    except (KeyError, OverflowError):
        raise _unsound(_("a column is of a type that no table holds")) from None


def _require_distinct(files: list[DataFile]) -> None:
    if len({file.path for file in files}) < len(files):
        raise _unsound(_("it names a file twice"))


def _file(named: DataFile, schema: pa.Schema, folder: Folder) -> DataFile:
    path = f"{folder.path}/{named.path}"
    if not (_NAME.fullmatch(named.path) and (found := folder.filesystem.get_file_info(path)).is_file):
        raise _unsound(_("it names a file that this lease did not upload"))
    try:
        footer = pq.read_metadata(path, filesystem=folder.filesystem)
    except (OSError, pa.ArrowException):
        raise _unsound(_("a file is not Parquet")) from None
    written = footer.schema.to_arrow_schema()
    if (footer.num_rows, written.names, written.types) != (named.rows, schema.names, schema.types):
        raise _unsound(_("a file's rows or columns are not those that it states"))
    stats = {field.name: bounds_of(footer, index, field.type) for index, field in enumerate(schema)}
    return DataFile(path, found.size, footer.num_rows, stats)


def _unsound(reason: str) -> DataError:
    return DataError(
        _("the agent's result cannot be used: {reason}.", reason=reason),
        _("Check that the agent and the server run the same version of Comporta."),
    )
