"""What is sent: variables, loops and bodies."""

import json
import threading
from datetime import date
from decimal import Decimal
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comporta.model.web_landings import Scope
from comporta.nodes.http.calls import FORM, build_call
from tests.http.flows import failure, items, reads
from tests.http.server import Answer
from tests.support.project import node, warned

ODD = 'P&D #1/"ç"\\ {B} ${n}+%20'


def test_values_stay_text_in_path_query_header_and_body(offline, serve):
    api = serve(items(1))
    reads(
        offline,
        "{BASE}/a/{A}/${n}?u={A}&{RAW:raw}",
        variables={"BASE": api.url, "A": ODD, "B": "never", "RAW": "x=1&y=2", "N": 5},
        Query={"q": "<{A}>", "n": "${n}", "on": True, "none": None, "d": "{StartDate:dd/MM/yyyy}"},
        Headers={"X-Loja": "${n}", "X-Versao": 2},
        Body={"a": "{A}", "n": "{N}", "deep": ["${n}!", {"price": 0.1}]},
        Loop={"Name": "n", "Values": ["a b"]},
    )
    assert offline.run()["status"] == "succeeded"
    [sent] = api.requests
    assert sent.method == "POST"
    assert [unquote(step) for step in sent.path.split("/")] == ["", "a", ODD, "a b"]
    assert sent.query == {"u": ODD, "x": "1", "y": "2", "q": f"<{ODD}>", "n": "a b", "on": "true", "d": "01/01/1910"}
    assert [sent.headers[name] for name in ("X-Loja", "X-Versao", "Content-Type")] == ["a b", "2", "application/json"]
    assert sent.json == {"a": ODD, "n": 5, "deep": ["a b!", {"price": 0.1}]}


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.text() | st.text('"\\{}$X&=/?#%+ ,1'))
def test_any_text_comes_back_from_each_landing(value):
    scope = Scope({"X": value}, {"n": value})

    def sent(body, **headers):
        return build_call("POST", "http://127.0.0.1/a{X}?u=${n}", {"q": "{X}"}, headers, body, scope)

    call = sent('{"a\\"": "<{X}>", "b": "${n}", "c": {"d": 1}}')
    assert json.loads(call.content) == {'a"': f"<{value}>", "b": value, "c": {"d": 1}}
    url = urlsplit(str(call.url))
    assert [unquote(step) for step in url.path.split("/")] == ["", "a" + value]
    assert parse_qsl(url.query, keep_blank_values=True) == [("u", value), ("q", value)]
    assert list(json.loads(sent('{"a": [{X}], "z": 0}').content)) == ["a", "z"]
    for form in ("a={X}&b=1", {"a": "{X}", "b": 1}):
        content = sent(form, **{"Content-Type": FORM}).content.decode()
        assert parse_qsl(content, keep_blank_values=True) == [("a", value), ("b", "1")]


def test_lists_maps_and_decimals_keep_their_shape():
    values = {"L": [1, "a,b"], "M": {"d": date(2026, 8, 11)}, "D": Decimal("12345678901234567.890"), "IDS": "1, 2"}
    scope = Scope(values | {"DAY": date(2026, 8, 11), "NO": None})
    call = build_call("POST", "http://127.0.0.1/?c={L}", {"l": "{L}"}, {}, {"l": "{L}", "m": "{M}", "d": "{D}"}, scope)
    assert call.url.query == b"c=1%2Ca%2Cb&l=1&l=a%2Cb"
    assert call.content == b'{"l":[1,"a,b"],"m":{"d":"2026-08-11"},"d":12345678901234567.890}'
    call = build_call("POST", "http://127.0.0.1/", {}, {}, '{"i": [{IDS}], "l": {L}, "d": {DAY}, "n": {NO}}', scope)
    assert call.content == b'{"i": [1, 2], "l": [1,"a,b"], "d": "2026-08-11", "n": null}'
    latin = {"Content-Type": "text/xml; charset=ISO-8859-1"}
    call = build_call("POST", "http://127.0.0.1/", {}, latin, "<a>{X}</a>", Scope({"X": "ç<&"}))
    assert call.content == b"<a>\xe7&lt;&amp;</a>"


@pytest.mark.parametrize(
    ("path", "value", "options", "words"),
    [
        ("/a/{X}/b", "..", {}, "step of a URL"),
        ("/a/{X}", "", {}, "step of a URL"),
        ("/a/.{X}?b", ".", {}, "step of a URL"),
        ("", "a\r\nX-More: 1", {"Headers": {"X-A": "{X}"}}, "line break"),
        ("", "a\n", {"Auth": {"Type": "bearer", "Token": "{X}"}}, "line break"),
        ("", "1", {"Loop": {"Name": "n", "Values": [1, 2]}}, "nothing uses ${n}"),
        ("/${n}", "1", {"Loop": {"Name": "n", "Values": "{Y}"}}, "Y, which is no variable"),
        ("/${n}", "1", {"Loop": {"Name": "n", "Column": "ID"}}, "has no input"),
    ],
)
def test_what_would_ask_for_something_else_is_never_sent(offline, serve, path, value, options, words):
    api = serve(items(1))
    reads(offline, api.url + path, variables={"X": value}, **options)
    assert words in failure(offline)
    assert not api.requests


def test_a_url_without_its_start_is_named(offline):
    reads(offline, "{BASE}/pedidos")
    assert "{BASE}/pedidos is not a web address" in failure(offline)


@pytest.mark.parametrize("values", ["007, 8,007,", ["007", "8", "007"]])
def test_loop_values_from_a_variable(offline, serve, values):
    api = serve(lambda request: items(int(request.path[1:])))
    loop = {"Name": "n", "Values": "{FILIAIS}", "As": "filial"}
    script = node("cfg", "PythonConfigurator", Script=f"variables = dict(FILIAIS={values!r})")
    reads(offline, api.url + "/${n}?{Nada}", script, Loop=loop)
    assert "1, such as {Nada}" in warned(offline.run(None, "--accept", "unknown-variable"))["unknown-variable"]
    assert offline.rows("FILIAL", "ID") == [("007", 7), ("8", 8)]


def test_a_loop_over_a_column_asks_once_for_each_value_and_keeps_its_type(offline, serve):
    api = serve(lambda request: {"dia": request.path, "itens": items(1)})
    days = offline.query("SELECT unnest([date '2026-08-11', NULL, '2026-08-12', '2026-08-11']) AS d")
    reads(offline, api.url + "/${d:yyyyMMdd}", days, DataPath="@", Loop={"Name": "d", "Column": "d", "As": "quando"})
    assert "1" in warned(offline.run())["loop-blanks"]
    assert offline.rows("QUANDO", "DIA") == [(date(2026, 8, 11), "/20260811"), (date(2026, 8, 12), "/20260812")]


def test_rows_keep_the_loops_order_and_concurrency_its_bound(offline, serve):
    three, last_asked, inside, most = threading.Barrier(3), threading.Event(), set(), []

    def respond(request):
        inside.add(n := int(request.path[1:]))
        most.append(len(inside))
        if n < 3:
            three.wait(20)
        if n == 11:
            last_asked.set()
        assert n or last_asked.wait(20)
        inside.remove(n)
        return items(n * 2, n * 2 + 1)

    reads(
        offline, serve(respond).url + "/${n}", Loop={"Name": "n", "Values": list(range(12))}, Concurrency=3, Retries=0
    )
    offline.run()
    assert offline.arrow()["ID"].to_pylist() == list(range(24))
    assert max(most) == 3


def test_an_error_names_the_loop_value_and_an_empty_status_is_no_rows(offline, serve):
    api = serve(lambda request: Answer({"erro": "sem filial"}, 404) if request.path == "/2" else items(1))
    reads(offline, api.url + "/${n}", Loop={"Name": "n", "Values": [1, 2]})
    assert f'for n = 2: GET {api.url}/2 (404 Not Found) failed. The reply starts: {{"erro": "sem' in failure(offline)
    reads(offline, api.url + "/${n}", Loop={"Name": "n", "Values": [1, 2], "As": "id"}, EmptyStatus=[404])
    assert "a column id already" in failure(offline)
    reads(offline, api.url + "/${n}", Loop={"Name": "n", "Values": [1, 2], "As": "n"}, EmptyStatus=[404])
    offline.run()
    assert offline.rows("N", "ID") == [(1, 1)]


def test_a_new_token_is_no_change_of_definition_but_a_new_filter_is(offline, serve):
    api = serve(items(1))
    options = {"Query": {"desde": "{LastDataPoint}", "f": "{F}"}, "Headers": {"X-Key": "{K}"}}
    request = node("api", "HTTPRequest", URL=api.url, Auth={"Type": "bearer", "Token": "{T}"}, **options)
    offline.ready([request], "Incremental", "ID", key=["ID"])

    def run(token, filter, code=0):
        flags = ("--var", f"T={token}", "--var", f"K={token}", "--var", f"F={filter}")
        return warned(offline.run(None, *flags, code=code))

    assert run("first-one", "a") == run("second-one", "a") == {}
    assert [request.query["desde"] for request in api.requests] == ["1901-01-01", "0"]
    assert "definition-changed" in run("second-one", "b", code=9)


def test_a_number_in_the_query_is_part_of_the_definition(offline, serve):
    api = serve(items(1))
    for status in (1, 2):
        request = node("api", "HTTPRequest", URL=api.url, Query={"desde": "{LastDataPoint}", "status": status})
        offline.ready([request], "Incremental", "ID", key=["ID"])
        assert ("definition-changed" in warned(offline.run(code=9 if status == 2 else 0))) == (status == 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"Auth": {"Type": "oauth2", "URL": "x"}}, "needs ClientID, ClientSecret"),
        ({"Auth": {"Type": "bearer", "Token": "x", "Password": "y"}}, "does not take Password"),
        ({"Pagination": {"Type": "page"}}, "needs Start"),
        ({"Pagination": {"Type": "cursor"}}, "needs NextPath"),
        ({"Pagination": {"Type": "offset", "In": "body"}}, "needs a Body"),
        ({"Loop": {"Name": "n"}}, "either Values or Column"),
        ({"Headers": {"a b": "c"}}, "not the name of a header"),
        ({"Encoding": "hex"}, "must be an encoding"),
    ],
)
def test_lint_refuses_options_that_cannot_work(offline, options, words):
    offline.table()
    offline.flow([node("api", "HTTPRequest", URL="http://127.0.0.1/", **options)])
    assert words in offline.issues(code=8)[0]["message"]
