"""Tables, credentials and variables."""

from collections.abc import Iterator, Sequence

from comporta.lint.shapes import keys_only, unknown
from comporta.model.environment import is_own_setting
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.logins import is_key, variable_of
from comporta.model.problems import problems
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table, Variables
from comporta.sources.registry import credential_types


def _repeats(ref: Ref, key: str, names: Sequence[str]) -> Iterator[Finding]:
    for index, name in enumerate(names):
        if name in names[:index]:
            yield error(ref, (key, index), "duplicate-id", _("{name} is listed twice. Keep one.", name=name))


def table_key(ref: Ref, table: Table, _all: ResourceSet) -> Iterator[Finding]:
    if table.unique and not table.key_columns:
        message = _("key_type: unique needs key_columns. List the columns that tell one row from another.")
        yield error(ref, ("key_type",), "no-key-columns", message)
    if table.key_columns and "key_type" not in table.model_fields_set:
        message = _("key_columns has no effect without key_type: unique, so rows of one key may repeat. Add it.")
        yield warning(ref, ("key_columns",), "option-unused", message)
    yield from _repeats(ref, "key_columns", [name.upper() for name in table.key_columns])


def table_name(ref: Ref, _table: Table, resources: ResourceSet) -> Iterator[Finding]:
    """A tenant makes this an error, unless the two shared the name already."""
    if others := resources.namesakes(ref.id):
        message = _(
            "table:{id} is called {name} too, so SQL cannot tell them apart. Give each its own nome.",
            id=others[0],
            name=resources.get(Table, others[0]).nome,
        )
        yield warning(ref, ("nome",), "name-taken", message)


def credential_key(ref: Ref, credential: Credential, resources: ResourceSet) -> Iterator[Finding]:
    if variable_of(credential.key) or not is_key(credential.key):
        message = _("a node would take this key for a variable or a URL. Choose one without var-, @, = or ://.")
        yield error(ref, ("key",), "schema", message)
    for id, other in resources.all(Credential).items():
        if id != ref.id and other.key == credential.key:
            message = _("credential:{id} has the key {key} too. Give each its own.", id=id, key=other.key)
            yield error(ref, ("key",), "duplicate-id", message)


def credential_config(ref: Ref, credential: Credential, _all: ResourceSet) -> Iterator[Finding]:
    if credential.password_env and is_own_setting(name := credential.password_env):
        cause = _("password_env cannot name {name}, which is a setting of Comporta or of its server.", name=name)
        yield error(
            ref, ("password_env",), "schema", f"{cause} {_('Keep the password in a variable of another name.')}"
        )
    for key in credential.config:
        if key.casefold() in ("password", "pwd", "senha"):
            message = _("a password under config would be stored as plain text. Move it to the key password.")
            yield error(ref, ("config", key), "schema", message)
    source = credential_types().get(credential.type)
    if source is None:
        message = _("this installation has no credentials of type {type}.", type=credential.type)
        yield warning(ref, ("type",), "incomplete", message + suggestion(credential.type, credential_types()))
        return
    config, found = problems(source.config, credential.config, "config")
    given = {key: value for key, value in credential.config.items() if key != "host"}
    yield from unknown(ref, config or keys_only(source.config, given), ("config",))
    for problem in found:
        report, code = (warning, "incomplete") if problem.absent else (error, "schema")
        yield report(ref, ("config", *problem.where), code, problem.message)


def flow_variables(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    return _repeats(ref, "development_variables", [item.key for item in flow.development_variables])


def global_variables(ref: Ref, variables: Variables, _all: ResourceSet) -> Iterator[Finding]:
    return _repeats(ref, "items", [item.key for item in variables.items])
