from string import Formatter

import pytest

from comporta.model import i18n
from scripts.messages import source_messages, translations


def fields(text):
    return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name}


def test_the_portuguese_catalogue_has_every_message_with_its_fields():
    known = translations()
    assert set(known) == set(source_messages()), "run: python3 scripts/dev.py words"
    assert [message for message, text in known.items() if not text or fields(text) != fields(message)] == []


def test_the_compiled_catalogue_is_up_to_date():
    with i18n.speaking("pt_BR"):
        stale = [message for message, text in translations().items() if i18n._(message) != (text or message)]
        assert stale == [], "run: python3 scripts/dev.py words"
        assert i18n._("") == ""


@pytest.mark.parametrize(
    ("chosen", "program", "locale", "expected"),
    [
        (None, None, "pt_PT.UTF-8", "pt_BR"),
        (None, None, "de_DE.UTF-8", "en"),
        (None, "pt_BR", "en_US.UTF-8", "pt_BR"),
        ("en", "pt_BR", "pt_BR.UTF-8", "en"),
    ],
)
def test_the_setting_wins_over_the_program_and_that_over_the_locale(monkeypatch, chosen, program, locale, expected):
    monkeypatch.setattr(i18n, "_chosen", None)
    monkeypatch.setenv("COMPORTA_LANG", chosen or "")
    monkeypatch.setenv("LC_ALL", locale)
    assert i18n.choose_language(program) == expected


def test_scripts_can_match_the_portuguese_for_a_flow_that_never_ran(offline, monkeypatch):
    offline.ready("SELECT 1")
    monkeypatch.setattr(i18n, "_chosen", "pt_BR")
    offline("flow", "status", "flow:1", code=9)
    assert offline.errors == "Error: status flow:1: Flow 1 ainda não tem execução registrada.\n"
