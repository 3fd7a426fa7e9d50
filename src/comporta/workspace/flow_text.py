"""Converts a flow to the text of its file and back, for the web app's YAML editor."""

import json

from comporta.api.resources import Stored
from comporta.model.bodies import NOT_IN_FILES, editable
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.refs import Ref
from comporta.model.values import Body, Map, Value, encode
from comporta.workspace.yaml_reader import parse
from comporta.workspace.yaml_text import Document, Place, UnreadableError
from comporta.workspace.yaml_writer import dump, header, unified_diff


class Flaw(Value):
    line: int
    column: int
    message: str


class Reading(Value):
    body: Map | None = None
    """None if there are flaws."""
    flaws: list[Flaw] = []


def written(stored: Stored, tenant: int, body: Body) -> str:
    """What a first pull would write, had this body been saved."""
    edited = Stored.model_construct(ref=stored.ref, version=stored.version, body=body, managed=stored.managed)
    payload = body | stored.managed if problems(Flow, body)[1] else edited.payload()
    return header(stored.ref, tenant) + dump({key: value for key, value in payload.items() if key not in NOT_IN_FILES})


def read(text: str, ref: Ref, tenant: int) -> Reading:
    """Reads a flow's text, whose header may be left out, into its body or its flaws."""
    try:
        document = _body_of(parse(text), ref, tenant)
        body = editable("flow", document.value)
        if found := problems(Flow, body)[1]:
            return Reading(flaws=[_flaw(document.place(each.where), each.message) for each in found])
        return Reading(body=encode(body))
    except UnreadableError as error:
        return Reading(flaws=[_flaw(error.place, error.message)])
    except ValueError:
        return Reading(flaws=[_flaw(Place(), _("the file cannot be read as YAML."))])


def differences(before: Body, after: Body) -> list[str]:
    """The lines of a unified diff, without the two that name files."""
    return unified_diff(before, after, "", "").splitlines()[2:]


def _body_of(documents: list[Document], ref: Ref, tenant: int) -> Document:
    if len(documents) not in (1, 2) or not all(isinstance(each.value, dict) for each in documents):
        message = _("a resource file is two maps, the header and the body, with a line of --- between them.")
        raise UnreadableError(message, documents[-1].place(()) if documents else Place())
    if len(documents) == 2 and documents[0].value != parse(header(ref, tenant))[0].value:
        raise UnreadableError(_("the header cannot change. Put it back, or leave it out."), documents[0].place(()))
    # An escape can spell what no reply can hold, such as half a surrogate pair.
    json.dumps(encode(documents[-1].value), ensure_ascii=False).encode()
    return documents[-1]


def _flaw(place: Place, message: str) -> Flaw:
    return Flaw(line=place.line, column=place.column, message=message.encode(errors="replace").decode())
