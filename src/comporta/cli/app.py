"""The tree of commands."""

from collections.abc import Sequence
from typing import Annotated

import typer

from comporta.cli import (
    access,
    agents,
    backfilling,
    credentials,
    demo,
    desks,
    discovering,
    flows,
    making,
    operations,
    safeguards,
    schedules,
    serving,
    syncing,
    tables,
)
from comporta.cli.call import Commands, as_command
from comporta.model.i18n import _, later

COMMANDS: Commands = {
    "demo": (demo.demo, later("Show the five load pairs on an invented ERP.")),
    "init": (making.init, later("Make a workspace and its embedded tenant, or one for a tenant on a server.")),
    "new flow": (making.new_flow, later("Make a flow.")),
    "new table": (making.new_table, later("Make a table for a flow, and bind the flow to it.")),
    "new credential": (making.new_credential, later("Make a credential.")),
    "discover": (discovering.discover, later("Write a flow and a table for each table of a database.")),
    "scaffold": (making.scaffold, later("Print commented YAML for a kind of resource or of node.")),
    "schema": (making.schema, later("Print the JSON Schema of a kind of resource or of node.")),
    "lint": (syncing.lint, later("Check the files, offline.")),
    "status": (syncing.status, later("Show which files differ from the tenant.")),
    "diff": (syncing.diff, later("Show what a push would change in a resource.")),
    "push": (syncing.push, later("Check the files and save them in the tenant, all or none.")),
    "pull": (syncing.pull, later("Write the tenant's resources to their files.")),
    "rm": (syncing.rm, later("Remove a resource and its file.")),
    "list": (syncing.list_resources, later("List the resources of a kind.")),
    "info": (syncing.info, later("Show a resource as the tenant has it.")),
    "flow run": (flows.run, later("Run a flow as it was pushed.")),
    "flow backfill": (
        backfilling.backfill,
        later("Load a Temporal flow's history in slices, and resume where it stopped."),
    ),
    "flow verify": (safeguards.verify, later("Compare a flow's rows with its source, and repair them if asked.")),
    "flow undo": (safeguards.undo, later("Take back a flow's last run that changed rows.")),
    "flow test-sweep": (safeguards.test_sweep, later("Try the key query of a flow's file. Nothing is changed.")),
    "flow cancel": (flows.cancel, later("Stop a flow's runs that are queued or running.")),
    "flow status": (flows.status, later("Show a flow's last run.")),
    "flow logs": (flows.logs, later("List a flow's runs, or show the log of one.")),
    "flow run-node": (flows.run_node, later("Run a flow's file up to a node and count the rows. Nothing is stored.")),
    "flow preview-node": (flows.preview_node, later("Show the first rows that leave a node. Nothing is stored.")),
    "table preview": (tables.preview, later("Show a table's first rows.")),
    "table history": (tables.history, later("Show which run changed what.")),
    "table export": (tables.export, later("Write a table as CSV, Parquet or xlsx.")),
    "table maintain": (tables.maintain, later("Merge a table's small files and delete its old ones, now.")),
    "table truncate": (tables.truncate, later("Remove every row of a table.")),
    "sql": (tables.sql, later("Query the tables, in DuckDB's dialect.")),
    "credential test": (credentials.test, later("Connect with a credential.")),
    "credential schema": (credentials.schema, later("List the tables and columns that a credential can read.")),
    "credential query": (credentials.query, later("Run a read-only query with a credential.")),
    "serve": (serving.serve, later("Serve the workspace's tenant: the API, the scheduler and a built-in agent.")),
    **desks.COMMANDS,
    **schedules.COMMANDS,
    **agents.COMMANDS,
    **access.COMMANDS,
    **operations.COMMANDS,
}
_GROUPS = {
    "new": later("Make a resource and its file."),
    "flow": later("Run flows and look at their runs."),
    "table": later("Look at, export and look after tables."),
    "credential": later("Try credentials and look into their databases."),
    "schedule": later("Run, pause and look at schedules."),
    "agent": later("Start agents and see how they are."),
    "auth": later("Log in to a server."),
    "user": later("Manage a tenant's users."),
    "token": later("Manage API tokens."),
    "tenants": later("List, add and set up a server's tenants."),
    "alert": later("Try and look at alerts."),
}


def _typer(summary: str) -> typer.Typer:
    return typer.Typer(
        help=_(summary),
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"comporta {version('comporta')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help=_("Print the version."))
    ] = False,
) -> None:
    pass


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that `arguments` start with, if there is one: each takes a millisecond to build."""
    named = [name for name in COMMANDS if name.split() in (list(arguments[:1]), list(arguments[:2]))]
    app = _typer(later("Runs YAML dataflows into Delta Lake tables. Start with: comporta demo"))
    app.callback()(_options)
    groups = {"": app}
    for name, summary in _GROUPS.items():
        groups[name] = _typer(summary)
        app.add_typer(groups[name], name=name)
    for name in named or COMMANDS:
        function, summary = COMMANDS[name]
        group, _space, verb = name.rpartition(" ")
        groups[group].command(verb, help=_(summary))(as_command(name, function))
    return app
