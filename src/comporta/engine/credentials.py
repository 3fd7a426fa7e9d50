"""Resolves a credential for a job: puts its variables in, and gives its secrets only to their destination."""

from collections.abc import Collection, Mapping
from typing import Any

from comporta.api.host import Binding, Login, Template
from comporta.model.errors import ComportaError, DataError, RefusedError
from comporta.model.i18n import _
from comporta.model.masks import passwords_in
from comporta.model.messages import advise
from comporta.model.secrets import endpoint_of, hosts_allow
from comporta.model.typed_secrets import references
from comporta.model.variables import BoundSecret, MissingSecret, environment_note, plain
from comporta.sources.destinations import destination_digest
from comporta.sources.templates import TENANT_ID, Texts, braces_in, filled, no_value


def resolved(
    login: Login, values: Mapping[str, Any], given: Mapping[str, Any], environment: Mapping[str, str]
) -> Login:
    """`values` are a node's variables, if a node asks. `given` are the job's plain ones, as they were sent."""
    if (template := login.template) is None:
        return login
    try:
        texts = {name: _text(name, template, values, given, environment) for name in template.names}
        whole = filled(login.config, texts) | {"password": login.password}
        for key, name in template.secrets.items():
            whole[key] = _secret(key, name, template, given)
        password = whole.pop("password")
        for binding in template.bindings:
            # A value that the flow or the caller brings under a secret's name is theirs to send.
            if binding.variable not in given or binding.hosts:
                _require(binding, login, whole, texts, environment)
    except ComportaError as error:
        raise type(error)(_("the credential {key}: {cause}", key=login.key, cause=error.cause), error.advice) from None
    return login.model_copy(update={"config": whole, "password": password, "template": None})


def _text(
    name: str, template: Template, values: Mapping[str, Any], given: Mapping[str, Any], environment: Mapping[str, str]
) -> str | None:
    inherited = {f"ENV_{key}": value for key, value in environment.items()}
    known = {**inherited, **template.values, **values}
    if name not in known:
        key_note = environment_note(name).strip()
        raise DataError(
            _("no variable is called {name}.", name=name),
            key_note
            or advise(
                _("Declare it in variables/tenant.yaml, and push. If the braces only quote, remove them."),
                _("Add it to the tenant's variables. If the braces only quote, remove them."),
                "variables",
            ),
        )
    if name in template.guarded or references(given.get(name)) or references(value := known[name]):
        raise _holds_password(name)
    if isinstance(value, BoundSecret) or passwords_in(value):
        raise _holds_password(name)
    return None if value is None or isinstance(value, MissingSecret) else plain(value)


def _holds_password(name: str) -> RefusedError:
    return RefusedError(
        _("{name} holds a password or is bound to hosts, so it cannot stand in config.", name=name),
        _("Keep the address and the password in variables of their own."),
    )


def _secret(key: str, name: str, template: Template, given: Mapping[str, Any]) -> str:
    if references(given.get(name)) or passwords_in(given.get(name)):
        raise _holds_password(name)
    if (value := given.get(name, template.values.get(name))) is None or value == "":
        raise no_value(key, name)
    return plain(value)


def _require(
    binding: Binding, login: Login, config: Mapping[str, Any], texts: Texts, environment: Mapping[str, str]
) -> None:
    assert login.template is not None
    if binding.hosts:
        if not ((place := endpoint_of(login.type, config)) and hosts_allow(binding.hosts, place)):
            facts = {"name": binding.variable, "hosts": ", ".join(binding.hosts)}
            raise RefusedError(
                _("the secret {name} may be sent only to {hosts}.", **facts),
                _("Correct the address, or have an admin add it to the variable's hosts."),
            )
        return
    choices = [texts]
    if binding.secret == "password_env":
        # Whoever sets the machine's environment holds this password, and so may choose its host.
        own = {name for name in texts if name.startswith("ENV_") and texts[name] == environment.get(name[4:])}
        choices.append({name: text for name, text in texts.items() if name not in own})
    for each in choices:
        written = {**config, **filled({x.key: login.config[x.key] for x in braces_in(login.config)}, each)}
        body = {"type": login.type, "agentId": login.template.agent_id, "config": written}
        if destination_digest(body) in binding.destinations:
            return
    raise _led_elsewhere(binding, texts, login.template.masked)


def _led_elsewhere(binding: Binding, texts: Texts, masked: Collection[str]) -> RefusedError:
    secret = binding.variable or binding.secret
    again = _("To use the new one, set it in the tenant's variables, then give {secret} again.", secret=secret)
    if binding.secret == "password_env":
        again = _("To use the new one, have an admin set it in the tenant's variables.")
    for name, was in binding.values.items():
        if name == TENANT_ID or name not in texts or name in masked or texts[name] == was:
            continue
        if was is None:
            cause = _("{secret} was given while {name} had no value in the tenant, so it is not sent.")
            return RefusedError(cause.format(secret=secret, name=name), again)
        cause = _("{secret} was given when {name} was {was}, and is not sent to another destination.")
        back = _("Put {name} back, and it works again.", name=name)
        return RefusedError(cause.format(secret=secret, name=name, was=was), f"{back} {again}")
    return RefusedError(
        _("{secret} was given for another destination, so it is not sent.", secret=secret),
        f"{_('Put the credential and its variables back, and it works again.')} {again}",
    )
