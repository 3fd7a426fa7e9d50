"""Where a node sends a secret. A typed secret is given only to a node that still leads where it did when typed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from comporta.model import typed_secrets as typed
from comporta.model.bodies import at
from comporta.model.errors import ComportaError
from comporta.model.flow import Graph, Node
from comporta.model.logins import credential_keys, url_parts, variable_of
from comporta.model.redaction import is_web
from comporta.model.secret_slots import ODBC_PASSWORD
from comporta.model.secrets import REFERENCE, Secret, endpoint
from comporta.model.typed_secrets import Spot
from comporta.model.values import digest
from comporta.model.variables import NAME, Rendering, in_code, in_text, placeholders, plain
from comporta.model.web_landings import Scope, in_url
from comporta.nodes import dependencies
from comporta.nodes.registry import node_kinds
from comporta.sources.destinations import destination

Values = Mapping[str, Any]
_SENT = ("URL", "Query", "Headers", "Body", "Auth")
_FETCHED = dict.fromkeys(typed.FILE_NODES, ("Path",))
_HEAD = re.compile(r"(?:[^/?#]*//)?(?:\{[^{}]*\}|[^/?#])*")
_ANY_NAME = re.compile(r"\b(?:globals|locals|vars|eval|exec)\s*\(")


class Place(NamedTuple):
    origins: list[str]
    """The origins of a node's requests."""
    address: str | None
    """A hash of a connection URL's server and TLS settings, or of a request's settings. None if only a run can tell."""
    recipe: str | None = None
    """A hash of all that decides them: the node's own text, the variables in it, its Configurators and its loop."""
    is_told: bool = False
    """The stored variables tell the address, and no Configurator may change it."""

    def suits(self, secret: Secret) -> bool:
        same_address = self.address in secret.places and all(map(secret.allows, self.origins))
        return same_address or self.recipe in secret.places


def secret_at(
    spot: Spot, secrets: Mapping[str, Secret], text: Any = None, stored: Values | None = None
) -> Secret | None:
    """The reference's secret, if it was typed in that option. A variable's or an alert's `text` must lead as it did."""
    if (secret := typed.held(spot, secrets)) is None:
        return None
    # A flow may take a tenant variable's value as its own.
    options = spot.option.lower(), spot.option.replace(typed.OF_FLOW, typed.OF_TENANT).lower()
    if str(secret.option).lower() not in options:
        return None
    # A secret that was typed elsewhere may hold a slash, which would end this URL's host.
    if text and is_web(text) and endpoint(text) != endpoint(typed.restored(text, secrets)):
        return None
    return secret if text is None or of_text(text, spot.key, stored or {}).suits(secret) else None


def of_node(graph: Graph, node: Node, option: str, stored: Values) -> Place:
    """Where a secret in a node's option goes. `stored` are the tenant's, the flow's and the caller's variables."""
    options, requests = typed.blanked(node.options), is_request(node, option)
    if requests:
        texts = [*heads(options), *_web_settings(options)]
    elif option == "Credential":
        texts = [str(options.get(option))]
    else:
        # As in a script or a query, any edit of which could send it elsewhere.
        texts = [f"{key}={text}" for key, text in sorted(options.items()) if isinstance(text, str | list | dict)]
    is_address = requests or option == "Credential"
    names = _names(texts if is_address else re.findall(r"""@[^\s'"]*""", " ".join(texts)))
    names |= {name for text in texts if (name := variable_of(text))}
    loop = options["Loop"] if requests and at(options, ("Loop", "Name")) in list(names) else None
    before = dependencies.needed(graph, graph.inputs(node)) if names else []
    deciding = graph.upstream([*filter(dependencies.configures, before), *(graph.inputs(node) if loop else ())])
    steps = [
        [each.kind, typed.blanked(each.options), [deciding.index(feeder) for feeder in graph.inputs(each)]]
        for each in deciding
    ]
    words = names | set(NAME.findall(str([steps, loop]).replace("\\n", " ").replace("\\t", " ")))
    recipe = digest([node.kind, texts, loop, steps, _values(words, stored)])
    if not is_address or loop or not names <= stored.keys():
        return Place([], None, recipe)
    origins = _origins(node, stored) if requests else []
    if origins is None or (address := address_of(node, option, stored)) is None:
        return Place([], None, recipe)
    return Place(origins, address, recipe if names else None, is_told=not deciding)


def of_copy(graph: Graph, node: Node) -> Place:
    """Where a node sends what a Configurator made of a flow's variable. It holds for no variable itself."""
    return Place([], None, digest(["copy", of_node(graph, node, "", {}).recipe]))


def of_text(text: str, option: str, stored: Values) -> Place:
    """Where a variable's value, or an alert's URL, leads."""
    bare = typed.blanked(text)
    if option == typed.NOTIFY:
        return Place([], digest([bare, _values(_names([bare]), stored)]))
    if is_web(text) and (origin := endpoint(text)):
        return Place([str(origin)], digest([]))
    return Place([], _of_database(bare) or digest(bare))


def address_of(node: Node, option: str, values: Values) -> str | None:
    """See `Place.address`."""
    with suppress(ComportaError):
        if is_request(node, option):
            return digest([Scope(values).fill(text) for text in _web_settings(node.options)])
        if option == "Credential":
            rendering = Rendering(values)
            [url] = credential_keys(in_text(str(node.options.get(option)), rendering).strip(), rendering, False)
            return _of_database(url)
    return None


def is_request(node: Node, option: str) -> bool:
    return option.partition(".")[0] in (_SENT if node.kind == typed.HTTP else _FETCHED.get(node.kind, ()))


def options_naming(node: Node, variable: str) -> list[str]:
    """The node's options that use the variable. A script that looks names up as it runs uses them all."""

    def names(key: str, text: str) -> bool:
        if is_script(node, key):
            return variable in NAME.findall(text) or bool(_ANY_NAME.search(text))
        return variable in _names([text]) or (key == "Credential" and variable_of(text.strip()) == variable)

    return [key for key in node.options if any(names(key, str(x)) for _at, x in typed.leaves(node.options[key]))]


def is_script(node: Node, option: str = "Script") -> bool:
    return (kind := node_kinds().get(node.kind)) is not None and kind.landings.get(option) is in_code


def _origins(node: Node, values: Values) -> list[str] | None:
    with suppress(ComportaError):
        found = [endpoint(in_url(head, Scope(values))) for head in heads(node.options)]
        return sorted(map(str, found)) if found and all(found) else None
    return None


def _of_database(url: str) -> str | None:
    if (parts := url_parts(url.strip())) is None:
        return None
    config = {key: ODBC_PASSWORD.sub("", value) for key, value in parts[1].items()}
    return digest(destination({"type": parts[0], "config": config}, None))


def heads(options: Values) -> list[str]:
    """Each URL as far as its path. A token that one gives is sent to the other, so both count."""
    urls = [str(url).strip() for url in (options.get("URL"), at(options, ("Auth", "URL")), options.get("Path")) if url]
    return [next(_HEAD.finditer(url))[0] for url in urls]


def _web_settings(options: Values) -> list[str]:
    """What else decides who gets a request: whom TLS trusts, and the site that a shared server picks by `Host`."""
    maps = [each for each in (options.get("Headers"), at(options, ("Auth", "Headers"))) if isinstance(each, dict)]
    found = [f"Host={value}" for each in maps for name, value in each.items() if str(name).lower() == "host"]
    carriers = (at(options, ("Auth", "Name")), at(options, ("Pagination", "Parameter")))
    found += ["Host" for name in carriers if str(name).lower() == "host"]
    return found + ([f"CAFile={options['CAFile']}"] if options.get("CAFile") else [])


def _names(texts: list[str]) -> set[str]:
    """The variables in the texts, also those with a format that is no date's, which print as nothing when null."""
    return {place.name for text in texts for place in placeholders(text) if not REFERENCE.fullmatch(place.name)}


def _values(names: set[str], stored: Values) -> dict[str, str]:
    return {name: typed.blanked(plain(stored[name])) for name in names if stored.get(name) is not None}
