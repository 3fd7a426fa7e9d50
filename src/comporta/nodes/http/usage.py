"""Which variables the options name, told once however many requests they make."""

from collections.abc import Iterator
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import SYSTEM, Placeholder, Rendering, looks_like_variable, placeholders
from comporta.model.web_landings import Scope
from comporta.nodes.http.calls import members
from comporta.nodes.http.options import HTTPOptions

_GUESSABLE = 8


def note_variables(options: HTTPOptions, rendering: Rendering) -> None:
    loop = options.Loop
    deciding = [options.URL, options.Query, options.Body, loop and loop.Values]
    signing = [options.Headers, options.Auth and dict(options.Auth)]
    looped = False
    for part, decides in ((deciding, True), (signing, False)):
        for text, place in _places(part):
            if text.endswith("$", 0, place.start) and loop and place.name == loop.Name:
                looped = True
            elif place.name not in rendering.values:
                if looks_like_variable(text, place):
                    rendering.unknown.append(place.name)
            elif decides or place.name in SYSTEM:
                # A token that is rotated changes no row, so it does not count as a change of the flow.
                rendering.used.add(place.name)
    if loop and not looped:
        raise DataError(
            _(
                "nothing uses {mark}, so the loop would bring the same rows for each value.",
                mark="${" + loop.Name + "}",
            ),
            _("Write it in URL, Query, Headers, Body or Auth."),
        )


def _places(data: Any) -> Iterator[tuple[str, Placeholder]]:
    for _key, text in members(data):
        for place in placeholders(text):
            yield text, place


def possible_secrets(options: HTTPOptions, scope: Scope) -> set[str]:
    """A node is not told which variables are secret, so any of the user's in the query or the headers may be."""
    texts = [text for _key, text in members([options.URL.partition("?")[2], options.Query, options.Headers])]
    marks = [mark for text in texts for mark in scope.marks(text) if not (mark.looped or mark.place.name in SYSTEM)]
    return {mark.text for mark in marks if len(mark.text) >= _GUESSABLE}
