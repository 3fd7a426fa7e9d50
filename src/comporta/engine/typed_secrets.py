"""Puts typed secrets back where their references stand, and stops a node that would send one elsewhere."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote

from comporta.api.jobs import FlowJob, SweepJob
from comporta.model import typed_secrets as typed
from comporta.model.errors import DataError
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.masks import Masks
from comporta.model.secrets import Secret, secret_in_sql
from comporta.model.typed_secrets import Spot
from comporta.model.variables import BoundSecret, in_code, placeholders, plain
from comporta.nodes.registry import node_kinds
from comporta.nodes.secret_places import Values, options_naming, place_of_text, places

J = TypeVar("J", bound=FlowJob)


class TypedSecrets:
    """The text is put back before anything reads the flow, so requests and hashes are those of the text as typed."""

    def __init__(self, secrets: Callable[[], Mapping[str, Secret]], masks: Masks) -> None:
        self._ask, self._masks = secrets, masks
        self._job: FlowJob | None = None
        self._secrets: Mapping[str, Secret] = {}

    def revealed(self, job: J) -> J:
        """The job with the text in place of each reference. Each of its nodes must then be `checked`."""
        if not typed.references([job.flow, job.variables, job.overridden]):
            return job
        self._job, self._secrets = job, self._ask()

        def text(spot: Spot, variable: Any = None) -> Any:
            if (secret := self._held(spot, variable)) is None:
                return spot.value
            self._masks.add([plain(secret.value), unquote(plain(secret.value))])
            return secret.value

        def of_variable(value: Any) -> Any:
            return typed.replaced(value, list(_in_variable(value)), lambda spot: text(spot, value))

        in_nodes = [spot for spot in typed.spots("flow", job.flow) if spot.name and spot.where[0] == "nodes"]
        # A key query is no node, so no flow's variable was bound to it.
        for place in placeholders(job.sql) if isinstance(job, SweepJob) else ():
            for spot in _in_variable(value := job.variables.get(place.name)):
                if not _is_tenants(self._held(spot, value)):
                    raise self._refusal(spot, place.name)
        return job.model_copy(
            update={
                "flow": typed.replaced(job.flow, in_nodes, text),
                "variables": {name: of_variable(each) for name, each in job.variables.items()},
                "overridden": {name: of_variable(each) for name, each in job.overridden.items()},
            }
        )

    def checked(self, node: Node, values: Values, warn: Callable[[str, str], None]) -> Values:
        """The variables for a node that is about to start. Raises if it leads elsewhere than one of its secrets."""
        if (job := self._job) is None:
            return values
        graph = Flow.model_validate(job.flow).nodes
        [written] = [each for each in graph.processors if each.id == node.id]
        stored = {name: each.value for name, each in self._secrets.items() if not each.option} | job.variables
        told = {name: each.value if isinstance(each, BoundSecret) else each for name, each in values.items()}

        def may_go(secret: Secret, option: str) -> bool:
            return places(graph, written, option, stored, (node, told)).is_among(secret.places)

        for spot in typed.in_options(written.kind, written.options):
            if spot.name and not ((secret := self._held(spot)) and may_go(secret, spot.option)):
                raise self._refusal(spot, spot.option.partition("#")[0])
        withheld = {}
        for name, value in job.variables.items():
            for spot in _in_variable(value):
                secret, options = self._held(spot, value), options_naming(written, name)
                if secret and _is_tenants(secret):
                    if "SQL" in options and "{" + name in str(node.options["SQL"]) and not may_go(secret, "SQL"):
                        warn("secret-in-sql", secret_in_sql(name))
                elif not all(secret and may_go(secret, option) for option in options):
                    raise self._refusal(spot, name)
                elif not options and in_code in node_kinds()[node.kind].landings.values():
                    withheld[name] = value
        return {**values, **withheld}

    def _held(self, spot: Spot, variable: Any = None) -> Secret | None:
        """The reference's secret, if it was typed in that option, or in a variable with that address."""
        secret = self._secrets.get(spot.name or "")
        if secret is None or secret.value is None:
            return None
        if variable is None:
            return secret if secret.option == spot.option else None
        fits = secret.option in (spot.option, spot.option.replace(typed.OF_FLOW, typed.OF_TENANT))
        return secret if fits and place_of_text(variable, typed.OF_FLOW, {}) in secret.places else None

    def _refusal(self, spot: Spot, where: str) -> DataError:
        secret = self._secrets.get(spot.name or "")
        if secret is None or secret.value is None:
            cause = _("the secret in {where} is not stored in this tenant, or is under another key.", where=where)
        else:
            cause = _("the secret in {where} was given for another address or use, so it was not sent.", where=where)
        return DataError(cause, typed.advice(spot))


def _in_variable(value: Any) -> Iterator[Spot]:
    return (spot for spot in typed.in_text(value, typed.OF_FLOW) if spot.name)


def _is_tenants(secret: Secret | None) -> bool:
    """It was typed into a variable of the tenant, which any node may use."""
    return secret is not None and str(secret.option).startswith(typed.OF_TENANT)
