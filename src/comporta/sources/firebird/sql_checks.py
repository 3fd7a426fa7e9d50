"""Refuses SQL that could write in a read-only transaction, or that Firebird would silently misread."""

from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.sql.tokens import Token, tokens
from comporta.sources.firebird.config import FIREBIRD


def is_block(sql: str) -> bool:
    return [token.key for token in tokens(sql, FIREBIRD)[:2]] == ["EXECUTE", "BLOCK"]


def refuse_side_effects(sql: str) -> None:
    """Generators stand outside transactions, and a statement that is built at run time cannot be looked at."""
    found = tokens(sql, FIREBIRD)
    keys = [token.key for token in found]
    for place, key in enumerate(keys):
        steps = keys[place : place + 2] == ["GEN_ID", "("] and not _only_looks(found[place + 3 : place + 6])
        if steps or keys[place : place + 3] == ["NEXT", "VALUE", "FOR"]:
            raise SourceError(
                _("the SQL would move a generator, even in a read-only transaction."),
                _("Read it with GEN_ID(name, 0), or number the rows with ROW_NUMBER()."),
            )
        if (key, *keys[place + 1 : place + 2]) in (("EXECUTE", "STATEMENT"), ("IN", "AUTONOMOUS")):
            raise SourceError(
                _("the SQL has {words}, which could write.", words=" ".join(keys[place : place + 2])),
                _("Write the block with plain SELECTs; a source is only ever read."),
            )


def _only_looks(after_name: list[Token]) -> bool:
    return [token.text for token in after_name] == [",", "0", ")"]


def refuse_double_quotes(sql: str) -> None:
    """Refuses double quotes, since in dialect 1 `SELECT "VALOR"` gives that word in every row."""
    for token in tokens(sql, FIREBIRD):
        if token.text.startswith('"'):
            raise SourceError(
                _("in dialect 1, {text} is a text and not a name.", text=token.text),
                _("Put a text in single quotes. For a quoted name, set dialect: 3 in the credential."),
            )
