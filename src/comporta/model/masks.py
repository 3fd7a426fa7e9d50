"""What is masked in a run's messages, and in the rows that it shows. Rows that are loaded are never touched."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from comporta.model.bodies import leaves
from comporta.model.redaction import MASK, TINY, Redactor, is_common, url_passwords
from comporta.model.secrets import Secret
from comporta.model.variables import NAME, PLACEHOLDER, plain

_SIGN_IN = ("Credential", "Auth", "Headers")
Row = dict[str, Any]


@dataclass(frozen=True)
class Masks:
    """A common value, such as 1 or postgres, is masked only where the flow can have put it."""

    text: Redactor = field(default_factory=Redactor)
    cells: Redactor = field(default_factory=Redactor)
    tiny: set[str] = field(default_factory=set)
    """Masked in a column that holds nothing else."""

    def add(
        self, secrets: Iterable[str | None], guarded: bool = True, in_text: bool = True, in_rows: bool = False
    ) -> None:
        """Mask these too. `in_text` and `in_rows` say where a common one counts. See `Redactor.add` for `guarded`."""
        given = [secret for secret in secrets if secret]
        self.text.add(given, guarded, lambda part: in_text or not is_common(part))
        # No error cuts a cell short, so only whole values are looked for.
        self.cells.add(given, True, lambda part: len(part) > TINY if in_rows else not is_common(part))
        self.tiny.update(secret for secret in given if in_rows and len(secret) <= TINY)

    def add_variables(self, secrets: Mapping[str, Secret], others: Mapping[str, Any], flow: Any = None) -> None:
        """Mask the secrets, what `others` gives under their names, and URLs' passwords. `flow` is a flow's body."""
        named, in_rows = _words(flow), _words(flow, skipped=_SIGN_IN)
        for name, secret in secrets.items():
            values = [plain(value) for value in (secret.value, others.get(name)) if value is not None]
            guarded = secret.hosts is not None or secret.option is not None
            self.add(values, guarded, name in named, name in in_rows and not guarded)
        for name, value in others.items():
            self.add(passwords_in(value), False, name in named, name in in_rows)

    def names(self, columns: list[str]) -> list[str]:
        """The columns' names, masked. They stay distinct, since a row is a map."""
        shown: list[str] = []
        for name in columns:
            new = self.cells(name)
            while new != name and (new in shown or new in columns):
                new += "*"
            shown.append(new)
        return shown

    def rows(self, columns: list[str], rows: list[Row], more: Callable[[str], str] = str) -> list[Row]:
        """The JSON rows with their values and column names masked. `more` masks further."""
        masked: list[Row] = [{} for _row in rows]
        for column, name in zip(columns, self.names(columns), strict=True):
            for row, value in zip(masked, self._column([row.get(column) for row in rows], more), strict=True):
                row[name] = value
        return masked

    def _column(self, values: list[Any], more: Callable[[str], str]) -> list[Any]:
        texts = [None if value is None else plain(value) for value in values]
        distinct = {text for text in texts if text is not None}
        if len(distinct) == 1 and distinct <= self.tiny:
            return [None if value is None else MASK for value in values]
        # One pass finds most columns clean.
        if more(self.cells(joined := "\n".join(distinct))) == joined:
            return values
        changed = {text: new for text in distinct if (new := more(self.cells(text))) != text}
        return [value if text is None else changed.get(text, value) for text, value in zip(texts, values, strict=True)]


def passwords_in(value: Any) -> list[str]:
    """The passwords of the URLs that a variable holds."""
    found = (password for text in _texts(value) for password in url_passwords(text))
    return [password for password in found if not PLACEHOLDER.fullmatch(password)]


def _words(flow: Any, skipped: Collection[str] = ()) -> set[str]:
    """The words in the nodes' options and the key query, which include the variables that they use."""
    body = flow if isinstance(flow, dict) else {}
    options = [node.get("options") or {} for node in (body.get("nodes") or {}).get("Processors") or []]
    used = [[each[key] for key in each if key not in skipped] for each in options]
    return {word for text in _texts([used, body.get("key_sweep")]) for word in NAME.findall(text)}


def _texts(data: Any) -> Iterator[str]:
    return (value for _where, value in leaves(data) if isinstance(value, str))
