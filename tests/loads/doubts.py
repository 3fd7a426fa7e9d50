from tests.support.project import warned


def stopped_then_accepted(project, code, context=None, *flags, flow=1):
    """The doubt must stop the run and leave the table alone. Gives its message, and the record once it is accepted."""

    def version():
        return project.delta().version() if project.location().exists() else None

    before = version()
    message = warned(project.run(context, *flags, flow=flow, code=9))[code]
    assert f"--accept {code}" in project.errors
    assert version() == before
    return message, project.run(context, *flags, "--accept", code, flow=flow)
