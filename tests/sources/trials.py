"""Short ways to ask a source through the suite's workspace."""

from contextlib import closing, contextmanager

from comporta.api.runs import Watch
from comporta.testing.trial import Trial


@contextmanager
def trying(folder, specimen):
    trial = Trial(folder / "workspace", specimen)
    with closing(trial.tenant):
        yield trial


def doubted(trial, context=None):
    """The warnings, by code, of a run that a doubt stopped."""
    record = trial.run(context)
    assert not record.success
    return {warning.code: warning.message for warning in record.warnings}


def loaded(trial, sql, *columns):
    """The rows, and the run's warnings by code."""
    trial.flow(sql)
    record = trial.load()
    return trial.rows(*columns), {warning.code: warning.message for warning in record.warnings}


def failure(trial, sql):
    trial.flow(sql)
    record = trial.run()
    assert not record.success
    assert "unexpected" not in record.message
    return record.message


def listed(trial):
    return {table.name: table for table in trial.tenant.inspect_credential(1, True, Watch()).tables}
