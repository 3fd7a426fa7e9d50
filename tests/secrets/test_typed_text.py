"""Which text counts as a typed secret, and that sealing any text loses nothing."""

import random

import pytest

from comporta.model import typed_secrets as typed
from comporta.model.refs import VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.values import digest
from comporta.nodes.seal import Sealer
from comporta.nodes.secret_places import secret_at
from tests.support.project import node

S = "Zq8kP2mW9xL4"
FLOW = Ref("flow", 1)


def flow(*nodes, **rest):
    return {"nome": "f", "load_type": "Total", "nodes": {"Processors": list(nodes), "Connections": []}, **rest}


def seal(ref, body):
    sealer = Sealer(ResourceSet({ref: body}), dict, lambda secret: "SECRET_" + digest(dict(secret))[:12])
    return sealer.sealed(ref, body), sealer.taken


def secrets(ref, body):
    return [each.value for each in seal(ref, body)[1].values()]


def in_request(**options):
    return secrets(FLOW, flow(node("api", "HTTPRequest", **{"URL": "https://api.test"} | options)))


@pytest.mark.parametrize(
    "text",
    [
        "regexp_replace(u, '://[^:]+:[^@]+@', '://')",
        "regexp_replace(u, 'https://[^:]+:[^@]+@host', '')",
        "u LIKE '%://%:%@%' OR u LIKE 'ftp://etl:%@db'",
        're.compile(r"://(.+):(.+)@"), re.compile(r"https?://\\w+:\\w+@\\w+")',
        'f"postgresql://{u}:{p}@{h}", f"postgresql://etl:{quote(p)}@db", "mysql://{}:{}@{}"',
        '"postgresql://%s:%s@%s", "postgresql://etl:%s@db", "mysql://etl:%(p)s@db", "ftp://etl:$PASS@db"',
        '"postgresql://etl:" + p + "@db"  # as in postgresql://user:password@host or http://u:***@h',
    ],
)
def test_patterns_and_templates_in_code_stay(text):
    code = node("py", "PythonProcessor", Script=f"{text}\nconnect('postgresql://etl:{S}@db/erp')")
    assert secrets(FLOW, flow(code)) == [S]


def test_names_count_by_their_words():
    names = "senha_usuario senhaUsuario token_acesso chave-api-dados pwd X-Api-Key-V2 Auth accesstoken APIKEY key"
    for name in names.split():
        assert in_request(Headers={name: S}) == in_request(Body=f"a=1&user[{name}]={S}") == [S], name
    harmless = {"Idempotency-Key": S, "X-Partition-Key": "1", "X-Token-Type": "jwt", "pageToken": S, "pass": 1}
    harmless |= {"key": "data_de_emissao_nota", "has_password": "no", "signature": "required", "max_tokens": 10000}
    assert in_request(Query=harmless | {"author": "Machado", "chave_nfe": "3524" * 11, "passo": "seguinte"}) == []


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"Headers": {"X-Acesso": f"Bearer {S}"}}, [S]),
        ({"Body": '{"user": "u", "senha": 73918264}'}, ["73918264"]),
        ({"Body": f"<a><senha><![CDATA[{S}]]></senha></a>"}, [S]),
        ({"Body": f'<a user="u" password="{S}"/>'}, [S]),
        ({"Body": f'{{"token": "abcdefghi", "db": "postgresql://u:{S}@h/d"}}'}, ["abcdefghi", S]),
        ({"URL": f"https://{S}@api.test/a"}, [S]),
        ({"Auth": {"Type": "basic", "Username": "u", "Password": "Zq8k{P}2mW9x"}}, ["Zq8k{P}2mW9x"]),
        ({"Auth": {"Type": "basic", "Username": "u", "Password": "{P}:{Q}"}}, []),
        ({"Headers": {"Cookie": "a={A}; b={B}", "Authorization": "Bearer {ENV_T}"}}, []),
    ],
)
def test_in_a_request(options, found):
    assert in_request(**options) == found


def test_in_a_variable_and_an_alert():
    hooks = [f"slack://T000/B000/{S}", f"discord://4174216298/{S}", f"https://hooks.slack.com/services/T0/B0/{S}"]
    values = [f"odbc://?ConnectionString=DSN%3Dx%3BPWD%3D{S}", f"DSN=x;PWD={S};A=1", f"llm://:{S}@?model=m"]
    for value in [*values, *hooks, f"jdbc:postgresql://h/d?user=u&password={S}"]:
        assert secrets(VARIABLES, {"items": [{"key": "V", "value": value}]}) == [S], value
    urls = [f"tgram://123456789:{S}/4711", "slack://{TOKEN:raw}/#etl", "json://etl2024a.example.com:8080/alerts"]
    assert secrets(Ref("schedule", 1), {"notify": urls}) == [f"123456789:{S}"]


def test_any_body_is_sealed_without_an_error_and_comes_back_whole():
    bits = [*"{}$:/@?&=#\"'<>[], \n\\%é\0", S, "u", "{None}", "{N}", "${N}", "{X:raw}", "{N:@a/}", "Bearer ", "7"]
    bits += ["http://", "postgresql://u:", "slack://", "odbc://", "@db", "token=", '"senha": ', "<senha>", "</senha>"]
    bits += [";PWD=", "var-N", "{SECRET_000000000000}", "{SECRET_00000000000a:raw}", "globals()", "http://u:p@"]
    keys = ["URL", "Auth", "Token", "Password", "Headers", "Host", "Body", "Query", "senha", "Loop", "Name", "Script"]
    keys += ["Credential", "SQL", "CAFile", "Username"]
    chance, count = random.Random(7), 0

    def text():
        return "".join(chance.choices(bits, k=chance.randint(1, 8)))

    def data(depth=0):
        if depth == 0 or (depth < 3 and chance.random() < 0.3):
            return {key: data(depth + 1) for key in chance.sample(keys, 5 - depth)}
        return chance.choice([text(), text(), text(), [text()], None, 73918264, True])

    for _turn in range(400):
        kinds = chance.choices(["HTTPRequest", "HTTPRequest", "PythonConfigurator", "ExtractPostgreSQL", "Foo"], k=3)
        nodes = [node(id, kind, *chance.sample("abcz", 1), **data()) for id, kind in zip("abc", kinds, strict=True)]
        items = [{"key": "N", "value": text()}]
        bodies = {FLOW: flow(*nodes, development_variables=items), VARIABLES: {"items": items}}
        for ref, body in (bodies | {Ref("schedule", 1): {"notify": [text()]}}).items():
            sealed, taken = seal(ref, body)
            found = [spot for spot in typed.spots(ref.kind, sealed) if spot.name in taken]
            assert typed.replaced(sealed, found, lambda spot: secret_at(spot, taken).value) == body  # noqa: B023
            assert typed.stands_for(sealed, body)
            assert seal(ref, sealed)[0] == sealed
            count += len(taken)
    assert count > 200
