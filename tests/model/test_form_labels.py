"""Where a message names a key of a file, the app shows what its forms call that key."""

import json

import pytest

from comporta.model.i18n import _LABELS, _, speaking
from comporta.model.messages import without_commands
from scripts.web import WEB


def test_only_the_codes_own_words_are_relabelled():
    text = _("{row}: add a column to key_columns.", row="key_columns")
    assert text == "key_columns: add a column to key_columns."
    assert [(each.after, each.instead) for each in text.marks] == [(1, "“Key columns”")]
    assert without_commands(_("max_loss is {limit}%.", limit=50)) == "the brake's limit is 50%."


@pytest.mark.parametrize("label", [each for each in _LABELS.values() if "“" in each])
def test_a_quoted_label_is_one_that_the_app_has(label):
    app = json.loads((WEB / "src" / "pt-BR.json").read_text(encoding="utf-8"))
    with speaking("pt_BR"):
        pairs = zip(*(text.replace("”", "“").split("“")[1::2] for text in (label, _(label))), strict=True)
    assert all(app[english] == portuguese for english, portuguese in pairs)
