"""Flows of one HTTPRequest."""

from tests.support.project import node


def reads(project, url, *before, variables=None, **options):
    """Write and push the flow. The last of the nodes `before` is its input."""
    request = node("api", "HTTPRequest", *(each["internalId"] for each in before[-1:]), URL=url, **options)
    declared = [{"key": key, "value": value} for key, value in (variables or {}).items()]
    project.ready([*before, request], development_variables=declared)


def failure(project):
    record = project.run(code=9)
    assert record["status"] == "failed"
    assert "unexpected" not in record["message"]
    return record["message"] + project.errors


def log(project):
    """Of the last run."""
    run = project("flow", "status", "flow:1")["jobId"]
    return project.text("flow", "logs", "flow:1", "--job", run, "--format", "json")


def items(*ids):
    return [{"id": id} for id in ids]
