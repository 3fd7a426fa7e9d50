"""Keeps secrets out of text that came from elsewhere: a driver's error, a rendered query."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from comporta.model.messages import Message, marks_of, rewritten

MASK = "***"
SECRET_NAME = re.compile(
    r"(api|app|access|subscription|\b)[-_]?key\b|token|secret|passw|senha|authorization|cookie|signature"
    r"|\b(sig|pwd|pass)\b",
    re.I,
)
"""Headers, parameters and fields whose names say that they hold a credential."""
TINY = 2
"""A secret of no more characters than this is told from other text only by what stands around it."""
_PIECE, _DISTINCT, _LONG = 6, 8, 16
"""The least that is masked of a secret: beside an ellipsis, if it is not a word or a number, and in any case."""
_GRAM, _STRIDE, _MOST_PLACES = 4, 3, 4
"""Every piece holds a gram that starts at a multiple of the stride, so only those are looked up."""
_ELLIPSES = ("…", "...")
_PLAIN = re.compile(r"[\W_]*(?:[^\W\d_]+[\W_]*|[\d\W_]*)")
_TURN, _TURNS = re.compile(r"(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=[A-Z]{2})(?=[a-z])"), 2
"""Changes between digits and letters, or out of capitals, of which a name has one at most."""
_URL = re.compile(r"[\w+]+://(?P<rest>.+)", re.DOTALL)
_LOGIN = re.compile(r"""(?<=://)[^\s:/]{0,256}:(?!\d+[/?])([^\s"']{1,256})@""")

Span = tuple[int, int]


class Redactor:
    """Masks secrets in a text, in any letter case, since column names and some errors change it."""

    def __init__(self) -> None:
        self._whole: dict[str, bool] = {}
        """Each form of a secret, and whether it counts only where it is no part of a longer word or number."""
        self._grams: set[str] = set()
        self._places: dict[str, list[tuple[str, int]]] = {}
        """For each piece, the forms that have it, and where."""
        self._heads: dict[str, int] = {}
        self._added: set[tuple[str, bool]] = set()

    def add(self, secrets: Iterable[str | None], guarded: bool = True, wanted: Callable[[str], bool] = bool) -> None:
        """Each, and the secret parts of one that is a URL, as far as they are `wanted`.

        A `guarded` secret is one that whoever writes the text may not know. What is masked then does not show how much
        of a guess is right, or it could be spelled out. Of any other, every piece that an error leaves is masked.
        """
        for part in (part.strip() for secret in secrets if secret for part in (secret, *secret_parts(secret))):
            if part and wanted(part) and (part, guarded) not in self._added:
                self._added.add((part, guarded))
                self._note(part, guarded)

    def _note(self, secret: str, guarded: bool) -> None:
        is_url = bool(_URL.fullmatch(secret))
        lines = [line for line in map(str.strip, secret.splitlines()) if not is_common(line)]
        for form in {_folded(form) for each in {secret, *lines} for form in _forms(each)}:
            self._whole[form] = is_url or is_common(secret)
            if not is_url:
                self._note_pieces(form, guarded)

    def _note_pieces(self, form: str, guarded: bool) -> None:
        if guarded and len(form) > _DISTINCT:
            self._heads[form[:_DISTINCT]] = max(len(form), self._heads.get(form[:_DISTINCT], 0))
        elif not guarded and len(form) > _PIECE:
            places: dict[str, list[tuple[str, int]]] = {}
            for start in range(len(form) - _PIECE + 1):
                places.setdefault(form[start : start + _PIECE], []).append((form, start))
            for piece, found in places.items():
                self._places.setdefault(piece, []).extend(found[:_MOST_PLACES])
            self._grams.update(form[start : start + _GRAM] for start in range(len(form) - _GRAM + 1))

    def __call__(self, text: str) -> str:
        # An app shows a mark's own words in place of the text's, so one that holds a secret goes.
        marks = marks_of(text)
        clean = [each for each in marks if all(self._masked(words) == words for words in each.own_words)]
        return rewritten(text if len(clean) == len(marks) else Message(text, clean), self._masked(text))

    def _masked(self, text: str) -> str:
        folded = _folded(text)
        return masked(text, [*self._wholes(folded), *self._pieces(folded), *self._cut_ends(folded)])

    def holds_whole(self, text: str) -> bool:
        return any(self._wholes(_folded(text)))

    def _wholes(self, text: str) -> Iterator[Span]:
        # A copy, since a node's thread may add a token meanwhile.
        for form, alone in list(self._whole.items()):
            start = text.find(form)
            bounds = _bounded(form) if alone and start >= 0 else None
            while start >= 0:
                if is_whole := bounds is None or bounds.match(text, start):
                    yield start, start + len(form)
                start = text.find(form, start + (len(form) if is_whole else 1))

    def _pieces(self, text: str) -> Iterator[Span]:
        """The pieces of a secret that an error left when it cut a line short."""
        grams, done = self._grams, 0
        hits = (at for at in range(0, len(text) if grams else 0, _STRIDE) if text[at : at + _GRAM] in grams)
        for at in (at for at in hits if at + _GRAM > done):
            for start in range(max(at + _GRAM - _PIECE, 0), at + 1):
                for form, place in self._places.get(text[start : start + _PIECE], ()):
                    left = _shared(text[max(start - place, 0) : start][::-1], form[:place][::-1])
                    right = _shared(text[start : start + len(form) - place], form[place:])
                    if _is_cut(text, start - left, start + right, left == place, place + right == len(form)):
                        yield start - left, start + right
                    done = max(done, start + right - _PIECE + _GRAM)

    def _cut_ends(self, text: str) -> Iterator[Span]:
        """The spans from the head of a guarded secret to an ellipsis, whatever is between them."""
        for head, length in list(self._heads.items()) if any(mark in text for mark in _ELLIPSES) else ():
            start = text.find(head)
            while start >= 0:
                if rest := re.match(r".*?(?=…|\.\.\.)", text[start + len(head) : start + length + 3]):
                    yield start, start + len(head) + rest.end()
                start = text.find(head, start + 1)


def masked(text: str, spans: Iterable[Span]) -> str:
    pieces, position = [], -1
    for start, end in sorted(spans):
        if start > position:
            pieces += [text[max(position, 0) : start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[max(position, 0) :]])


def without_logins(text: str) -> str:
    """The text with the password of every URL masked, for where its secrets are not known."""
    return masked(text, (found.span(1) for found in _LOGIN.finditer(text)))


def is_common(text: str) -> bool:
    """Whether other text may well hold it: it is short, or a mere word or number."""
    return len(text) < _DISTINCT or (len(text) < _LONG and bool(_PLAIN.fullmatch(text)))


def looks_random(text: str) -> bool:
    """Whether it is unlike words, numbers and dates, however joined, as in `pedidos2024` or `America/Sao_Paulo`."""
    runs = re.findall(r"[^\W_]+", text)
    turns = sum(len(_TURN.findall(run)) for run in runs)
    return len(text) >= _DISTINCT and (turns >= _TURNS or any(len(run) >= _LONG for run in runs))


def url_passwords(text: str) -> list[str]:
    """The passwords of the URLs in a text, as written and decoded."""
    found = _LOGIN.findall(text)
    if url := _URL.fullmatch(text.strip()):
        # In a connection URL it runs to the last @, since people do not encode it.
        found += re.findall(r"\A[^:/]*:([^/?#]+)@" if is_web(text) else r"(?s)\A[^:/]*:(.+)@", url["rest"])
        found += re.findall(r"[?&](?:password|pwd)=([^&]+)", url["rest"], re.I)
    return [form for each in found for form in (each, unquote(each))]


def secret_parts(secret: str) -> list[str]:
    """The password and the tokens of a secret that is a URL, but never its host; any other secret whole."""
    if (url := _URL.fullmatch(secret.strip())) is None:
        return [secret]
    address, _mark, query = url["rest"].partition("?")
    authority, *steps = address.split("/")
    user = authority.rpartition("@")[0]
    tokens = [user] if user and ":" not in user and is_web(secret) else []
    for step in steps if is_web(secret) else ():
        stem = re.sub(r"\.[A-Za-z]{2,7}$", "", step)
        tokens += [stem] if looks_random(stem) else []
    for name, sign, value in (pair.partition("=") for pair in query.split("&")):
        value = value if sign else name
        is_token = is_web(secret) and looks_random(unquote(value))
        tokens += [value] if is_token or (sign and SECRET_NAME.search(name)) else []
    return [*url_passwords(secret), *(form for each in tokens for form in (each, unquote(each)) if form)]


def is_web(url: str) -> bool:
    return url.strip().lower().startswith(("http://", "https://"))


def _forms(secret: str) -> list[str]:
    escaped, data = secret.replace("'", "''"), secret.encode(errors="replace")
    in_sql = [escaped, escaped.replace("\\", "\\\\"), secret.replace('"', '""'), secret.replace("'", "\\'")]
    in_json = [json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False)]
    in_code = [*in_json, in_json[0].replace("/", "\\/"), repr(secret)[1:-1], repr(data)[2:-1], html.escape(secret)]
    in_url = [quote(data), quote_plus(data), quote(data, safe=""), quote(data, safe=":")]
    as_bytes = [b64encode(data).decode().rstrip("="), data.hex()] if len(secret) >= _PIECE else []
    return [secret, *in_sql, *in_code, *in_url, *as_bytes]


def _folded(text: str) -> str:
    """The text in lower case, and of the same length."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def _bounded(form: str) -> re.Pattern[str]:
    """Matches the form where it is no part of a longer word or number."""
    if len(form) <= TINY and form.isdigit():
        return re.compile(rf"(?<=['\"=]){form}(?![\w.:/-])")
    before = r"(?<![^\W_])" * form[0].isalnum() + r"(?<!\d[.:/-])" * form[0].isdigit()
    after = r"(?![^\W_])" * form[-1].isalnum() + r"(?![.:-]\d)" * form[-1].isdigit()
    # What precedes a value in a URL or in quoted code may end in a letter or a digit.
    return re.compile(rf"(?:{before}|(?<=%[2-7][0-9a-f])|(?<=\\[nrt])){re.escape(form)}{after}")


def _shared(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (left, right) in pairs if left != right), min(len(one), len(other)))


def _is_cut(text: str, start: int, end: int, from_start: bool, to_end: bool) -> bool:
    """Whether a stretch that a secret has too is a piece of it, rather than other text with the same characters."""
    if from_start and to_end:
        return False
    piece = text[start:end]
    if len(piece) >= _LONG and looks_random(piece):
        return True
    marked_before, marked_after = text.endswith(_ELLIPSES, 0, start), text.startswith(_ELLIPSES, end)
    if (from_start or marked_before) and (to_end or marked_after):
        return True
    glued = (not from_start and text[start - 1 : start].isalnum()) or (not to_end and text[end : end + 1].isalnum())
    return not glued and not is_common(piece) and (from_start or looks_random(piece))
