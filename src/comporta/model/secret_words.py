"""Tells from the words of a header's, a parameter's or a field's name whether it holds a secret."""

import re
from typing import Literal

Sort = Literal["password", "token", "key"]
"""A `key` may as well be a column's name or a document's number, so only its value tells."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ABOUT = re.compile(
    r"^(has|is|use|tem|max|min) |(next|page|pagina|pagination|continuation|sync) ?token"
    r"|\b(idempotency|partition|sort|row|primary|public) ?key|\b(type|tipo|expires|length|method|url|count)\b"
)
"""It says something about a secret, or is a key of another kind."""
_SORTS: dict[Sort, re.Pattern[str]] = {
    "password": re.compile(r"passw|passphrase|\bsenha|senha\b|pwd\b"),
    "token": re.compile(
        r"\btoken|token\b|secrets?\b|\b(segredo|authorization|authentication|cookie|jwt)\b|\b(auth|pass)$"
        r"|(api|app|access|subscription|private|secret|auth) ?key|\bchave ?(de )?api"
    ),
    "key": re.compile(r"key\b|\b(chave|sig|signature|assinatura|auth|pass)\b"),
}


def secret_sort(name: str) -> Sort | None:
    """The sort of secret that a name suggests, as `senhaUsuario` and `X-Api-Key-V2` do, and `pageToken` does not."""
    words = " ".join(_WORD.findall(name)).lower()
    return None if _ABOUT.search(words) else next((sort for sort in _SORTS if _SORTS[sort].search(words)), None)
