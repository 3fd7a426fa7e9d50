"""Puts typed secrets back where their references stand, and stops a node that would send one elsewhere."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import unquote

from comporta.api.jobs import FlowJob, SweepJob
from comporta.model import typed_secrets as typed
from comporta.model.bodies import at
from comporta.model.errors import ComportaError, DataError
from comporta.model.flow import Flow, Node
from comporta.model.masks import Masks
from comporta.model.secrets import Secret, secret_in_sql
from comporta.model.typed_secrets import Spot
from comporta.model.variables import BoundSecret, Rendering, in_text, placeholders, plain
from comporta.nodes.secret_places import (
    Values,
    address_of,
    heads,
    is_request,
    is_script,
    of_copy,
    of_node,
    options_naming,
    secret_at,
)

J = TypeVar("J", bound=FlowJob)


class TypedSecrets:
    """The text is put back before anything reads the flow, so requests and hashes are those of the text as typed."""

    def __init__(self, secrets: Callable[[], Mapping[str, Secret]], masks: Masks) -> None:
        self._ask, self._masks = secrets, masks
        self._job: FlowJob | None = None
        self._secrets: Mapping[str, Secret] = {}
        self._clear: Values = {}
        """The job's variables with their secrets."""
        self._in_requests: dict[str, list[tuple[Secret, Spot, str]]] = {}
        """By node: the secrets whose hosts each of its requests must go to."""
        self.in_braces: set[str] = set()
        """Parts of secrets that look like variables."""

    def revealed(self, job: J) -> J:
        """The job with the text in place of each reference. Each of its nodes must then be `checked`."""
        sql = job.sql if isinstance(job, SweepJob) else ""
        if not typed.references([job.flow, job.variables, job.overridden, sql]):
            return job
        self._job, self._secrets = job, self._ask()

        def text(spot: Spot, variable: Any = None) -> Any:
            if (secret := secret_at(spot, self._secrets, variable)) is None:
                return spot.value
            self._masks.add([plain(secret.value), unquote(plain(secret.value))])
            self.in_braces |= {place.name for place in placeholders(plain(secret.value))}
            return secret.value

        def clear(value: Any) -> Any:
            return typed.replaced(value, _in_variable(value), lambda spot: text(spot, value))

        # A key query is no node, so no flow's variable was bound to it.
        for value in [sql, *(job.variables.get(place.name) for place in placeholders(sql))]:
            for spot in _in_variable(value):
                if value is sql or not _is_tenants(secret_at(spot, self._secrets, value)):
                    raise self._refusal(spot, "key_sweep")
        in_nodes = [spot for spot in typed.spots("flow", job.flow) if spot.name and spot.where[0] == "nodes"]
        self._clear = {name: clear(value) for name, value in job.variables.items()}
        overridden = {name: clear(value) for name, value in job.overridden.items()}
        flow = typed.replaced(job.flow, in_nodes, text)
        return job.model_copy(update={"flow": flow, "variables": self._clear, "overridden": overridden})

    def checked(self, node: Node, values: Values, warn: Callable[[str, str], None]) -> Values:
        """The variables for a node that is about to start. Raises if it leads elsewhere than one of its secrets."""
        if (job := self._job) is None:
            return values
        graph = Flow.model_validate(job.flow).nodes
        [written] = [each for each in graph.processors if each.id == node.id]
        # An admin's variables may choose the host, so the stored ones stand in for them.
        given = job.variables | (job.overridden if job.by_admin else {})
        stored = {name: each.value for name, each in self._secrets.items() if not each.option}
        stored |= {name: value for name, value in given.items() if value is not None}
        told = {name: each.value if isinstance(each, BoundSecret) else each for name, each in values.items()}
        pinned = self._in_requests[node.id] = []
        is_chosen, is_plain = job.by_admin and bool(job.overridden), self._is_plain(written, node, values)

        def require(secret: Secret | None, spot: Spot, option: str, where: str) -> None:
            place = of_node(graph, written, option, stored)
            if secret and is_plain and place.recipe in secret.places and (is_chosen or not place.is_told):
                return
            if not (secret and address_of(node, option, told) in secret.places):
                raise self._refusal(spot, where)
            if is_request(node, option):
                pinned.append((secret, spot, where))

        for spot in (each for each in typed.in_options(written.kind, written.options) if each.name):
            require(secret_at(spot, self._secrets), spot, spot.key, spot.key)
        usable, naming = dict(values), _with_credential(node, told)
        for name, spot, secret, is_copy in self._in_variables(job, told):
            options = options_naming(naming, name)
            if secret and _is_tenants(secret):
                if "SQL" in options and of_node(graph, written, "SQL", {}).recipe not in secret.places:
                    warn("secret-in-sql", secret_in_sql(name))
            elif not options and (secret is None or is_script(node)):
                usable.pop(name, None)
            elif not (secret and is_copy and of_copy(graph, written).suits(secret)):
                for option in options:
                    require(secret, spot, option, name)
        return usable

    def admit(self, node: Node, url: str) -> None:
        """Raises unless the node's secrets may go with a request to that URL."""
        for secret, spot, where in self._in_requests.get(node.id, ()):
            if not secret.allows(url):
                raise self._refusal(spot, where)

    def _is_plain(self, written: Node, node: Node, values: Values) -> bool:
        """No secret in the node's address hides a variable or the end of a host, which a recipe would not see."""
        hidden, loop = _in_address(node) - _in_address(written), str(at(node.options, ("Loop", "Name")))
        same_hosts = typed.restored(heads(written.options), self._secrets) == heads(node.options)
        is_sent = is_request(node, "URL") or is_request(node, "Path")
        return (same_hosts or not is_sent) and not hidden & {*values, loop}

    def _in_variables(self, job: FlowJob, values: Values) -> Iterator[tuple[str, Spot, Secret | None, bool]]:
        """By the name of each variable that holds one, and whether it is a copy that a Configurator made."""
        made = [name for name, value in values.items() if value != self._clear.get(name)]
        for name, value in job.variables.items():
            for spot in _in_variable(value):
                yield name, spot, (secret := secret_at(spot, self._secrets, value)), False
                for other in () if _is_tenants(secret) else made:
                    if any(self._clear[name] in str(text) for _where, text in typed.leaves(values[other])):
                        yield other, spot, secret, True

    def _refusal(self, spot: Spot, where: str) -> DataError:
        return DataError(*typed.why_not_sent(spot, self._secrets, where))


def _with_credential(node: Node, values: Values) -> Node:
    """A Credential may compute the name of its variable, as `var-DB_{SHOP}` does, and then names both."""
    with suppress(ComportaError, KeyError):
        written = str(node.options["Credential"])
        both = [written, in_text(written, Rendering(values))]
        return node.model_copy(update={"options": {**node.options, "Credential": both}})
    return node


def _in_variable(value: Any) -> list[Spot]:
    return [spot for spot in typed.in_text(value, typed.OF_FLOW) if spot.name]


def _in_address(node: Node) -> set[str]:
    texts = [at(node.options, where) for where in (("URL",), ("Auth", "URL"), ("Credential",), ("Path",))]
    return {place.name for text in texts for place in placeholders(str(text))}


def _is_tenants(secret: Secret | None) -> bool:
    """It was typed into a variable of the tenant, which any node may use."""
    return secret is not None and str(secret.option).startswith(typed.OF_TENANT)
