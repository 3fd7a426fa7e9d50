"""The texts of a resource that may need an admin's approval, and the digests by which approvals are kept."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from comporta.model.bodies import Where, at_node, secret_places
from comporta.model.errors import RefusedError
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.logins import is_key, url_parts
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import SHAPES, Credential, GlobalVariable, Schedule, Variables
from comporta.model.typed_secrets import references
from comporta.model.values import encode, to_json
from comporta.model.variables import NAME, plain

SCRIPTS = frozenset({"PythonProcessor", "PythonConfigurator", "CSharpProcessor"})
ODBC, ODBC_NODE = "odbc", "ExtractODBC"
IN_ALERT = re.compile(rf"\{{({NAME.pattern})(:raw)?\}}")
"""A variable in an alert's URL."""

TextKind = Literal["script", "odbc", "alert", "value"]


class Text(NamedTuple):
    kind: TextKind
    ref: Ref
    where: Where
    name: str
    """A node's id, a credential's key, a URL's place or a variable's name."""
    content: str | None
    """None for a secret."""
    digest: str


def texts(resources: ResourceSet, ref: Ref, seals: Mapping[str, str]) -> list[Text]:
    """The resource's texts. `seals` are its secrets as stored: new with every value given, and telling nothing."""
    found: list[Text] = []
    match resources.find(SHAPES[ref.kind], ref.id):
        case Flow() as flow:
            found += _of_flow(ref, flow)
        case Schedule() as schedule:
            for index, url in enumerate(schedule.notify):
                found.append(Text("alert", ref, ("notify", index), f"notify[{index}]", url, url_digest(url)))
        case Credential(type="odbc") as credential:
            config = {key: value for key, value in credential.config.items() if key != "secureFields"}
            found.append(Text("odbc", ref, ("config",), credential.key, to_json(config), _digest("odbc", config)))
            # A driver may read further fields out of a password.
            found += _of_secrets("odbc", resources, ref, seals)
        case Variables() as variables:
            found += _of_variables(ref, variables)
            found += _of_secrets("value", resources, ref, seals)
    return found


def script_digest(node: Node) -> str:
    return _digest("script", node.kind, _script(node))


def url_digest(url: str) -> str:
    return _digest("alert", url)


def login_digest(config: Mapping[str, Any], password: str | None) -> str:
    """The digest of all that an ODBC driver is handed."""
    return _digest("login", config, password)


def refusal(kind: str, name: str) -> str:
    """The message for a text that is not approved: what it holds up, and why."""
    if kind == "script":
        return _(
            "{node}: no admin saved or approved this script, and this server cannot confine scripts, "
            "so its built-in agent does not run it.",
            node=name,
        )
    if kind == "odbc":
        return _(
            "{name}: no admin saved or approved this ODBC connection, and this server cannot confine its driver, "
            "so its built-in agent does not use it.",
            name=name,
        )
    if kind == "alert":
        return _("{place} names a secret variable, and no admin saved or approved it, so it gets no alert.", place=name)
    return _("no admin saved or approved the value of {name}, which decides where a secret is sent.", name=name)


def ask_approval(ref: Ref | str) -> str:
    """The next step for a resource that waits for an admin. A string is a credential by its key."""
    return advise(
        _("An admin approves it with: comporta approve {ref}", ref=ref),
        _("An admin must approve it."),
        "approve",
        ref if isinstance(ref, Ref) else None,
    )


def require_approved_odbc(key: str, config: Mapping[str, Any], password: str | None, approved: Collection[str]) -> None:
    """Raises unless an admin approved this login. `key` is a credential's, or what is shown of a URL."""
    if login_digest(config, password) not in approved:
        advice = ask_approval(f"credential:{key}")
        for_url = advise(
            _("Keep the URL in a variable of the tenant, and have an admin run: comporta approve variables"),
            _("Keep the URL in a variable of the tenant, and have an admin approve it."),
            "variables",
        )
        raise RefusedError(refusal(ODBC, key), advice if is_key(key) else for_url)


def is_odbc_url(value: Any) -> bool:
    return isinstance(value, str) and (parts := url_parts(value.strip())) is not None and parts[0] == ODBC


def names_in(url: str) -> set[str]:
    return {found[1] for found in IN_ALERT.finditer(url)}


def holding_secrets(items: Iterable[GlobalVariable]) -> set[str]:
    """The secret variables, and the plain ones into which a password was typed."""
    return {item.key for item in items if item.is_secret or references(item.value)}


def decisive(url: str, secrets: Iterable[str]) -> set[str]:
    """The variables whose values could send a secret in an alert's URL elsewhere: all but a lone secret itself."""
    hidden = names_in(url).intersection(secrets)
    return {name for name in names_in(url) if hidden - {name}}


def _of_flow(ref: Ref, flow: Flow) -> Iterator[Text]:
    for index, node in enumerate(flow.nodes.processors):
        if node.kind in SCRIPTS and (script := _script(node)):
            where = at_node(index, "options", "Code" if node.options.get("Code") else "Script")
            yield Text("script", ref, where, node.id, str(script), script_digest(node))
    for index, item in enumerate(flow.development_variables):
        if is_odbc_url(item.value):
            where = ("development_variables", index, "value")
            yield _value(ref, where, item.key, item.value)._replace(kind="odbc")


def _of_variables(ref: Ref, variables: Variables) -> Iterator[Text]:
    for index, item in enumerate(variables.items):
        if not item.is_secret:
            yield _value(ref, ("items", index, "value"), item.key, item.value)
            for place, each in enumerate(item.agent_overrides):
                where = ("items", index, "agent_overrides", place, "value")
                yield _value(ref, where, f"{item.key}@{each.token_id}", each.value)


def _of_secrets(kind: TextKind, resources: ResourceSet, ref: Ref, seals: Mapping[str, str]) -> Iterator[Text]:
    for name, where in secret_places(ref.kind, resources.bodies[ref]).items():
        if name in seals:
            yield Text(kind, ref, where, name, None, _digest("secret", seals[name]))


def _value(ref: Ref, where: Where, name: str, value: Any) -> Text:
    return Text("value", ref, where, name, "" if value is None else plain(value), _digest("value", name, value))


def _script(node: Node) -> Any:
    return node.options.get("Code") or node.options.get("Script")


def _digest(*parts: Any) -> str:
    """A hash at its full length, since an editor could try for two texts with one short digest."""
    return hashlib.sha256(json.dumps(encode(parts), sort_keys=True).encode()).hexdigest()
