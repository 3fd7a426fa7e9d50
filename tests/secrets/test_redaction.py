"""What is masked in a text, and what is left alone."""

import json
import random
import string
from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest

from comporta.model.redaction import Redactor

PROSE = "select password from postgres where token = 2026-08-11 http://127.0.0.1:55725/export.csv 'x' (1.5) …"
ENCODINGS = [
    str,
    str.upper,
    quote_plus,
    lambda text: quote(text, safe=""),
    lambda text: json.dumps(text)[1:-1],
    lambda text: repr(text)[1:-1],
    lambda text: text.replace("'", "''"),
    lambda text: b64encode(text.encode()).decode().rstrip("="),
]


def redactor(*secrets, guarded=False):
    made = Redactor()
    made.add(secrets, guarded)
    return made


def drawn(draw, alphabet, least, most):
    return "".join(draw.choices(alphabet, k=draw.randint(least, most)))


def case(seed):
    draw = random.Random(seed)
    secret = "k7" + drawn(draw, string.ascii_letters + string.digits + "ç'\"\\/+&%-_", 14, 60) + "Q"
    return draw, secret, " ".join(draw.choices(PROSE.split(), k=draw.randint(1, 9))).removesuffix("…")


def test_a_secret_is_masked_whole_in_any_encoding_and_when_it_is_cut():
    for seed in range(400):
        draw, secret, prose = case(seed)
        redact, form = redactor(secret), draw.choice(ENCODINGS)(secret)
        start, end = draw.randint(1, 5), draw.randint(11, len(form) - 1)
        assert redact(f"{prose}x{form}x{prose}") == f"{prose}x***x{prose}", seed
        assert redact(f"{prose} {form[:end]}… {prose}") == f"{prose} ***… {prose}", seed
        assert redact(f"LINE 1: ...{form[start:end]}...") == "LINE 1: ...***...", seed
        assert redactor(secret, guarded=True)(f"{prose} {form[:end]}… {prose}") == f"{prose} ***… {prose}", seed


def test_text_that_shares_some_characters_with_a_secret_is_left_alone():
    for seed in range(400):
        draw, secret, prose = case(seed)
        start = draw.randrange(len(secret) - 12)
        sibling = f"z9{secret[start : start + draw.randint(1, 7)]}z9"
        url = f"http://etl:{quote(secret, safe='')}@127.0.0.1:55721/export.csv?day=2026-08-11"
        text = f"{prose} {sibling} {secret[:5]} {secret[:2] * 6} {prose}"
        assert redactor(secret, url, "stored-password-7141", "1")(text) == text, seed


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("http://127.0.0.1:5572", "http://127.0.0.1:55725/export.csv", None),
        ("127.0.0.1:55721", "http://127.0.0.1:55725/export.csv", None),
        ("postgresql://etl:s3nh%40@db:5432/erp", "s3nh@ for etl at db:5432/erp", "*** for etl at db:5432/erp"),
        ("https://a.example/hooks/Xq81Lm02Pz.csv", "a.example/hooks/Xq81Lm02Pz", "a.example/hooks/***"),
        ("https://a.example/?token=abc&page=12", "token abc, page 12", "token ***, page 12"),
        ("https://a.example/report", "GET https://a.example/report.", "GET ***."),
        ("https://a.example/relatorio_de_vendas/pedidos2024.csv", "relatorio_de_vendas, pedidos2024", None),
        ("https://a.example/?tz=America/Sao_Paulo&k=Zq8kP2mW", "America/Sao_Paulo Zq8kP2mW", "America/Sao_Paulo ***"),
        ("etl@minhaempresa.com.br", "joao@minhaempresa.com.br, at minhaempresa.com.br", None),
        ("postgres", "postgresql://postgres@db", "postgresql://***@db"),
        ("1", "1 row of flow:1 in 1.5 s: '1'", "1 row of flow:1 in 1.5 s: '***'"),
        ("7141", "7141, not 71410 or 3.7141", "***, not 71410 or 3.7141"),
        ("tok-93kd-20xm-11", 'no column "tok-93kd-2"', 'no column "***"'),
        ("-----KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF", "bad line kqhkiG9w0BAQEF", "bad line ***"),
    ],
)
def test_examples(secret, text, shown):
    assert redactor(secret)(text) == (shown or text)


def test_masking_does_not_help_to_spell_out_a_guarded_secret():
    redact = redactor("sk_live_Xq81Lm02Pz77", guarded=True)
    for form in ("{}", "{}…", "...{}...", "'{}'"):
        right, wrong = (redact(form.format(guess)) for guess in ("sk_live_Xq81Lm02P", "sk_live_Xq81Lm02W"))
        assert right.replace("2P", "2W") == wrong
