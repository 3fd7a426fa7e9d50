"""The marks of `model/messages.py` as JSON, so that they are stored and sent with their message."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from pydantic import Field, ModelWrapValidatorHandler, ValidationError, computed_field, model_validator
from pydantic.alias_generators import to_camel

from comporta.model.messages import Action, Message, Span, marks_of
from comporta.model.refs import Ref
from comporta.model.values import Value


class Remedy(Value):
    """The next step: a command for a terminal, and its parts for an app."""

    action: Action
    command: str = ""
    """Empty in a mark, whose own text gives it."""
    subject: Ref | None = None
    """What to act on, unless that is what the message or the problem is about."""
    context: str | None = None
    """To run, verify or repair in."""
    agent_id: int | None = None
    """Of a flow that runs on several."""


class Mark(Value):
    """Words of a message that an app shows in its own way."""

    text: str = Field(min_length=1)
    after: int = Field(0, ge=0)
    """How often the same text stands earlier in the message."""
    subject: Ref | None = None
    """The resource that the text names."""
    instead: str | None = None
    """What to say to someone who has no terminal."""
    remedy: Remedy | None = None


class Marked(Value):
    """A value whose texts keep their marks."""

    @computed_field(exclude_if=lambda marks: not marks, repr=False)  # type: ignore[prop-decorator]
    @property
    def marks(self) -> dict[str, list[Mark]]:
        """By the key of the text that has them, such as `advice`, or `notes.0` in a list."""
        texts = _texts(self.__dict__, Message)
        return {
            key: [Mark.model_validate(each._asdict()) for each in marks_of(holder[at])] for key, holder, at in texts
        }

    @model_validator(mode="wrap")
    @classmethod
    def _keep_marks(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Pydantic makes a plain string of a message, so its marks are put back: its own, or those that JSON gives."""
        value = validate(given)
        if not isinstance(given, dict):
            return value
        own = {key: marks_of(holder[at]) for key, holder, at in _texts(given, Message)}
        listed = given["marks"] if isinstance(given.get("marks"), dict) else {}
        for key, holder, at in _texts(value.__dict__, str) if own or listed else ():
            if marks := own.get(key) or [*_read(listed.get(key))]:
                holder[at] = Message(holder[at], marks)
        return value


def _texts(fields: dict[str, Any], kind: type[str]) -> Iterator[tuple[str, Any, str | int]]:
    """The key of each text, with what holds it and where."""
    for name, value in fields.items():
        if isinstance(value, kind):
            yield to_camel(name), fields, name
        elif isinstance(value, list):
            yield from (
                (f"{to_camel(name)}.{at}", value, at) for at, each in enumerate(value) if isinstance(each, kind)
            )


def _read(marks: object) -> Iterator[Span]:
    for each in marks if isinstance(marks, list) else ():
        # One of a later version is left out, and its words stay as they are.
        with suppress(ValidationError):
            yield Span(**Mark.model_validate(each).model_dump(by_alias=False))
