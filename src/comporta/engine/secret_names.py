"""Which of a job's variables hold a secret, under its own name or as a copy, and the doubt if one enters SQL."""

from collections.abc import Callable, Mapping
from typing import Any

from comporta.model.redaction import TINY, Redactor, is_common
from comporta.model.secrets import Secret, secret_in_sql
from comporta.model.variables import BoundSecret, MissingSecret, Rendering, plain


class SecretNames:
    def __init__(self, secrets: Mapping[str, Secret], variables: Mapping[str, Any]) -> None:
        self._names = {name for name, secret in secrets.items() if secret.option is None}
        self._distinct = Redactor()
        self._distinct.add(map(_text, map(variables.get, self._names)), wanted=lambda part: not is_common(part))

    def note_copies(self, made: Mapping[str, Any], script: Rendering) -> None:
        """Of what a Configurator set. A common value counts only if the script read it, or it may be chance."""
        read = [_text(script.values[name]) for name in script.used & self._names]
        sought = Redactor()
        sought.add(read, wanted=lambda part: len(part) > TINY)
        texts = {name: text for name, value in made.items() if (text := _text(value))}
        self._names |= {name for name, text in texts.items() if text in read or sought.holds_whole(text)}

    def doubt_sql(self, rendering: Rendering, warn: Callable[[str, str], None]) -> None:
        for name in sorted(rendering.in_sql & rendering.values.keys()):
            if name in self._names or self._distinct.holds_whole(_text(rendering.values[name])):
                warn("secret-in-sql", secret_in_sql(name))


def _text(value: Any) -> str:
    return "" if value is None or isinstance(value, BoundSecret | MissingSecret) else plain(value)
