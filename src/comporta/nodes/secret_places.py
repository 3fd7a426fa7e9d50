"""Where a node sends a secret, as hashes. One that was typed is given only to a node that leads where it did then."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from comporta.model import typed_secrets as typed
from comporta.model.bodies import at
from comporta.model.destinations import destination
from comporta.model.errors import ComportaError
from comporta.model.flow import Graph, Node
from comporta.model.logins import credential_keys, url_parts
from comporta.model.secrets import REFERENCE
from comporta.model.values import digest
from comporta.model.variables import NAME, Rendering, in_text, looks_like_variable, placeholders, plain
from comporta.model.web_landings import Scope, in_url
from comporta.nodes import wiring

Values = Mapping[str, Any]
_HEAD = re.compile(r"([^/?#]*//)?[^/?#]*")
_ORIGIN = re.compile(r"(\w+://)(?:[^/?#]*@)?([^/?#]+)")


class Places(NamedTuple):
    address: str | None
    """Of the hosts and the TLS settings. None if the variables at hand do not tell them."""
    recipe: str
    """Of all that decides them: the node's own text, the stored variables in it, its Configurators and its loop."""
    computed: bool
    """Only a run can tell the address, so the recipe stands for it."""

    @property
    def to_keep(self) -> set[str]:
        return set(filter(None, [self.address, self.recipe if self.computed else None]))

    def is_among(self, kept: list[str]) -> bool:
        return self.address in kept or self.recipe in kept


def places(graph: Graph, node: Node, option: str, stored: Values, sent: tuple[Node, Values] | None = None) -> Places:
    """`stored` are the tenant's, the flow's and the caller's variables.

    `sent` is the node as a run has it, with its secrets put in, and the variables that reach it.
    """
    options = _blanked(node)
    is_address = node.kind == typed.HTTP or option.partition("#")[0] == "Credential"
    if node.kind == typed.HTTP:
        texts = [*map(_head, _urls(options)), *_web_settings(options)]
    elif is_address:
        texts = [str(options.get("Credential"))]
    else:
        # As in a script or a query, any edit of which could send it elsewhere.
        texts = [f"{key}={text}" for key, text in sorted(options.items()) if isinstance(text, str | list | dict)]
    names = _names(texts if is_address else re.findall(r"""@[^\s'"]*""", " ".join(texts)))
    names |= {text.removeprefix("var-") for text in texts if text.startswith("var-")}
    looped = node.kind == typed.HTTP and str(at(options, ("Loop", "Name"))) in names
    before = wiring.needed(graph, graph.inputs(node)) if names else []
    deciding = graph.upstream([*filter(wiring.configures, before), *(graph.inputs(node) if looped else ())])
    steps = [
        [each.kind, _blanked(each), [deciding.index(feeder) for feeder in graph.inputs(each)]] for each in deciding
    ]
    loop = options["Loop"] if looped else None
    words = names | set(NAME.findall(str([steps, loop]).replace("\\n", " ").replace("\\t", " ")))
    recipe = digest([node.kind, texts, loop, steps, _values(words, stored)])
    clear, values = sent or (node, stored)
    address = _address(clear, values) if is_address and not looped and names <= values.keys() else None
    return Places(address, recipe, address is None or bool(deciding))


def place_of_text(text: str, option: str, stored: Values) -> str:
    """Of a variable's value, or an alert's URL."""
    bare = typed.blanked(text, typed.in_text(text, option))
    if option == typed.NOTIFY:
        return digest([bare, _values(_names([bare]), stored)])
    return (_of_web([text], []) if re.match(r"\s*https?://", text, re.I) else _of_database(text)) or digest(bare)


def options_naming(node: Node, variable: str) -> list[str]:
    word = re.compile(rf"(?:\b|(?<=\\[nt])){re.escape(variable)}\b")
    return [key for key, value in node.options.items() if word.search(str(value))]


def _address(node: Node, values: Values) -> str | None:
    with suppress(ComportaError):
        if node.kind == typed.HTTP:
            scope = Scope(values)
            urls = [in_url(_head(url), scope) for url in _urls(node.options)]
            return _of_web(urls, [scope.fill(text) for text in _web_settings(node.options)])
        rendering = Rendering(values)
        [url] = credential_keys(in_text(str(node.options.get("Credential")), rendering).strip(), rendering, False)
        return _of_database(url)
    return None


def _of_web(urls: list[str], settings: list[str]) -> str | None:
    found = [_ORIGIN.match(url.strip().lower()) for url in urls]
    usual = {"http://": ":80", "https://": ":443"}
    origins = {each[1] + each[2].removesuffix(usual.get(each[1], "")) for each in found if each}
    return digest([sorted(origins), settings]) if all(found) else None


def _of_database(url: str) -> str | None:
    parts = url_parts(url.strip())
    return digest(destination({"type": parts[0], "config": parts[1]}, None)) if parts else None


def _urls(options: Values) -> list[str]:
    """A token that one gives is sent to the other, so both count."""
    return [str(url).strip() for url in (options.get("URL"), at(options, ("Auth", "URL"))) if url]


def _head(url: str) -> str:
    return next(_HEAD.finditer(url))[0]


def _web_settings(options: Values) -> list[str]:
    """What else decides who gets a request: whom TLS trusts, and the site that a shared server picks by `Host`."""
    maps = [each for each in (options.get("Headers"), at(options, ("Auth", "Headers"))) if isinstance(each, dict)]
    found = [f"Host={value}" for each in maps for name, value in each.items() if str(name).lower() == "host"]
    carriers = (at(options, ("Auth", "Name")), at(options, ("Pagination", "Parameter")))
    found += ["Host" for name in carriers if str(name).lower() == "host"]
    return found + ([f"CAFile={options['CAFile']}"] if options.get("CAFile") else [])


def _blanked(node: Node) -> dict[str, Any]:
    return dict(typed.blanked(node.options, typed.in_options(node.kind, node.options)))


def _names(texts: list[str]) -> set[str]:
    found = {place.name for text in texts for place in placeholders(text) if looks_like_variable(text, place)}
    return {name for name in found if not REFERENCE.fullmatch(name)}


def _values(names: set[str], stored: Values) -> dict[str, str]:
    texts = {name: plain(stored[name]) for name in names if stored.get(name) is not None}
    return {name: typed.blanked(text, typed.in_text(text, typed.OF_FLOW)) for name, text in texts.items()}
