"""Messages that know which of their words name a resource, and which speak to a terminal.

A message is a string, worded for a terminal, and its marks tell an app what to show in place of those words. Only the
code that words a message can mark it, so a name, a value or a driver's error never becomes a link or an action.
`_()`, `+` and `joined` keep marks; an f-string, a slice and `str.join` drop them.
"""

import re
from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Literal, NamedTuple, Self

Action = Literal[
    # On a flow
    "run",
    "repair",
    "verify",
    # The same request again, past the brake or past its doubts
    "force",
    "accept",
    # On any subject
    "open",
    "approve",
    # A part of the subject's page
    "logs",
    "firings",
    "history",
    "deliver",
    # A page of the tenant's
    "agent",
    "alerts",
    "credentials",
    "files",
    "tables",
    "tokens",
    "users",
    "variables",
    "retention",
    "serve",
]
_KIND = re.compile(r"\b(agent|credential|flow|schedule|table):$")


class Span(NamedTuple):
    """A mark as a message holds it. `model/marks.py` has its JSON form, and says what each member means."""

    text: str
    after: int = 0
    subject: tuple[str, int] | None = None
    instead: str | None = None
    remedy: Mapping[str, object] | None = None

    @property
    def own_words(self) -> list[str]:
        """Those that it holds, and its message does not."""
        remedy = self.remedy or {}
        return [str(each) for each in (self.instead, remedy.get("command"), remedy.get("context")) if each]


class Message(str):
    marks: tuple[Span, ...]

    def __new__(cls, text: str, marks: Iterable[Span] = ()) -> Self:
        message = super().__new__(cls, text)
        message.marks = tuple(marks)
        return message

    def __add__(self, other: str) -> str:
        return joined("", (self, other))

    def __radd__(self, other: str) -> str:
        return joined("", (other, self))

    def format(self, /, **values: object) -> str:  # type: ignore[override]
        return filled(self, **values)


def marks_of(text: object) -> tuple[Span, ...]:
    return text.marks if isinstance(text, Message) else ()


def mention(kind: str, id: int, name: object = None) -> str:
    """A resource as `flow:21`, or as `flow:21 (name)`. An app shows either as its name."""
    text = (kind if kind == "variables" else f"{kind}:{id}") + ("" if name is None else f" ({name})")
    return Message(text, [Span(text, subject=(kind, id))])


def advise(
    terminal: str, app: str, action: Action | None = None, on: tuple[str, int] | None = None, context: str | None = None
) -> str:
    """A next step, in a terminal's words and in an app's, with what the app may offer to do about it.

    Without `on`, the action is on the flow that the message is about. Neither text may quote a row: an erasure
    does not look into marks.
    """
    remedy = action and {"action": action, "subject": on, "context": context}
    return Message(terminal, [Span(str(terminal), instead=str(app), remedy=remedy)])


def joined(separator: str, pieces: Iterable[object]) -> str:
    """As `separator.join`, keeping marks. A `Ref` becomes a mention."""
    text, marks = "", list[Span]()
    for place, piece in enumerate(map(_worded, pieces)):
        text += separator if place else ""
        marks += [each._replace(after=each.after + text.count(each.text)) for each in marks_of(piece)]
        text += str(piece)
    return Message(text, marks) if marks else text


def sentences(*pieces: str) -> str:
    """Those that are not empty, with a space between."""
    return joined(" ", filter(None, pieces))


def rewritten(old: str, new: str) -> str:
    """`new`, which is `old` with words masked or with its end cut off, with the marks that still have their place."""
    kept = [each for each in marks_of(old) if new.count(each.text) == old.count(each.text) or old.startswith(new)]
    kept = [each for each in kept if each.after < new.count(each.text)]
    return Message(new, kept) if kept else new


def without_commands(text: str) -> str:
    """In an app's words, for a text that is stored where marks have no place."""
    for each in marks_of(text):
        text = text if each.instead is None else text.replace(each.text, each.instead)
    return text


def filled(template: str, /, **values: object) -> str:
    """As `template.format`, keeping the values' marks. A `Ref` becomes a mention, and so does `flow:{id}`."""
    may_be_marked = (isinstance(each, Message | tuple | Exception) for each in (template, *values.values()))
    if ":{" not in template and not any(may_be_marked):
        return template.format(**values)
    pieces, formatter = list[object](), Formatter()
    for words, name, spec, conversion in formatter.parse(template):
        value = formatter.get_field(name, (), values)[0] if name else ""
        if isinstance(value, int) and (kind := _KIND.search(words)):
            words, value = words[: kind.start()], mention(kind[1], value)
        pieces.append(Message(words, [each._replace(after=0) for each in marks_of(template) if each.text in words]))
        pieces.append(format(formatter.convert_field(value, conversion), spec or "") if spec or conversion else value)
    return joined("", pieces)


def _worded(piece: object) -> str:
    # `Ref` is built on this module, so it is known here by its shape.
    if isinstance(piece, tuple) and getattr(piece, "_fields", None) == ("kind", "id"):
        return mention(*piece)
    return piece if isinstance(piece, str) else str(piece)
