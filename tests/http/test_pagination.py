import json
from decimal import Decimal

import pytest

from tests.http.flows import failure, items, reads
from tests.http.server import Answer, in_turn
from tests.support.project import warned

PAGE = {"Type": "page", "Start": 1}
CURSOR = {"Type": "cursor", "NextPath": "next"}
ALL = [0, 1, 2, 3, 4]


def two_from(start):
    return items(*ALL[start : start + 2])


def by_page(request):
    return {"data": two_from(int(request.query["page"]) * 2 - 2)}


def by_offset(request):
    return {"data": two_from(int(request.query["offset"]))}


def by_cursor(request):
    start = int(request.query.get("cursor", "a+/0")[3:])
    return {"data": two_from(start), "next": f"a+/{start + 2}" if start < 4 else None}


def by_header(request):
    start = int(request.headers.get("X-From", 0))
    return Answer({"data": two_from(start)}, headers={"X-Next": start + 2} if start < 4 else {})


def by_link(request):
    start = int(request.query.get("$skip", 0))
    return {"data": two_from(start)} | ({"@odata.nextLink": f"?limit=100&$skip={start + 2}"} if start < 4 else {})


def by_link_header(request):
    start = int(request.query.get("at", "0;")[:-1])
    link = f', </v?limit=100&at={start + 2};>; title="a, b"; rel="next last"' * (start < 4)
    return Answer({"data": two_from(start)}, headers={"Link": '</v>; rel="first"' + link})


@pytest.mark.parametrize(
    ("respond", "pagination", "requests"),
    [
        (by_page, PAGE, 4),
        (by_offset, {"Type": "offset"}, 4),
        (by_cursor, CURSOR, 3),
        (by_header, {"Type": "cursor", "NextPath": "header:x-next", "In": "header", "Parameter": "X-From"}, 3),
        (by_link, {"Type": "next_link", "NextPath": "@odata.nextLink"}, 3),
        (by_link_header, {"Type": "next_link"}, 3),
    ],
)
def test_a_short_page_is_not_the_end(offline, serve, respond, pagination, requests):
    api = serve(respond)
    reads(offline, api.url + "/v", Query={"limit": 100}, DataPath="data", Pagination=pagination)
    assert offline.run()["warnings"] == []
    assert offline.ids() == ALL
    assert [request.query["limit"] for request in api.requests] == ["100"] * requests


@pytest.mark.parametrize("as_text", [False, True])
def test_pages_in_a_json_body_that_end_in_a_fault(offline, serve, as_text):
    def respond(request):
        rows = two_from(request.json["param"][0]["pagina"] * 2 - 2)
        return {"clientes": rows} if rows else Answer({"faultcode": "Client-5113"}, 500)

    api, body = serve(respond), {"call": "Listar", "param": [{"pagina": 9, "valor": 0.1}]}
    pagination = PAGE | {"In": "body", "Parameter": "param[0].pagina"}
    options = {"DataPath": "clientes", "EmptyWhen": "contains(faultcode, '5113')"}
    reads(offline, api.url, Body=json.dumps(body) if as_text else body, Pagination=pagination, **options)
    offline.run()
    assert offline.ids() == ALL
    assert [each.json for each in api.requests] == [
        body | {"param": [{"pagina": n, "valor": 0.1}]} for n in range(1, 5)
    ]


def test_an_empty_page_with_a_cursor_is_not_the_end(offline, serve):
    api = serve(in_turn({"data": [], "next": 0}, {"data": items(1), "next": ""}))
    reads(offline, api.url, DataPath="data", Pagination=CURSOR)
    offline.run()
    assert (offline.ids(), api.requests[1].query) == ([1], {"cursor": "0"})


@pytest.mark.parametrize(
    "end",
    [{"TotalPath": "m.total"}, {"TotalPath": "header:X-Total"}, {"PagesPath": "m.pages"}, {"HasMorePath": "m.more"}],
)
def test_an_api_that_repeats_its_last_page_is_told_where_to_end(offline, serve, end):
    def respond(request):
        page = min(int(request.query["page"]), 3)
        meta = {"total": "5", "pages": 3, "more": "S" if page < 3 else "N"}
        return Answer({"data": two_from(page * 2 - 2), "m": meta}, headers={"X-Total": 5})

    reads(offline, serve(respond).url, DataPath="data", Pagination=PAGE | end)
    assert offline.run()["warnings"] == []
    assert offline.ids() == ALL


def pages(*each, **more):
    return in_turn(*({"data": items(*ids), **more} for ids in each))


@pytest.mark.parametrize(
    ("respond", "pagination", "words"),
    [
        (pages([1]), PAGE, "same rows as an earlier page"),
        (pages([1], [2], [1]), {"Type": "offset"}, "same rows as an earlier page"),
        (pages([1], [2], next="a"), CURSOR, "cursor or link that came before"),
        (pages([], next="/"), {"Type": "next_link", "NextPath": "next"}, "cursor or link that came before"),
        (pages([1], [2], [3], []), PAGE | {"MaxPages": 2}, "the pages go on after 2"),
        (pages([1], [], total=3), PAGE | {"TotalPath": "total"}, "with 1 of the 3 records stated"),
        (pages([1], total=3), CURSOR | {"TotalPath": "total"}, "with 1 of the 3 records stated"),
        (pages([1], more=True), CURSOR | {"HasMorePath": "more"}, "though more were stated"),
        (in_turn({"data": items(1), "n": 3}, Answer(status=204)), PAGE | {"PagesPath": "n"}, "though more were"),
        (pages([1], total=1), PAGE | {"TotalPath": "totl"}, "TotalPath (totl) does not find a whole number"),
        (pages([1], more=True), PAGE | {"HasMorePath": "mor"}, "does not find true or false"),
        (pages([1], next={"a": 1}), CURSOR, "does not find text or a number"),
        (pages([1]), CURSOR | {"NextPath": "a[["}, "NextPath cannot be followed"),
        (in_turn({"data": items(1)}, {"erro": "cota"}), PAGE, '{"erro": "cota"}'),
    ],
)
def test_pages_that_do_not_add_up_fail_the_run(ask, respond, pagination, words):
    assert words in ask(respond, DataPath="data", Pagination=pagination).stop


@pytest.mark.parametrize(
    ("respond", "pagination", "code"),
    [
        (pages([1, 2], next_cursor="a"), CURSOR, "single-page"),
        (pages([1, 2], next="/2"), {"Type": "next_link"}, "single-page"),
        (pages([1, 2], next=None), CURSOR, None),
        (pages([1, 2], continuacao="a"), CURSOR, "single-page"),
        (pages([1, 2], per_page=2), CURSOR, "single-page"),
        (pages([1, 2], per_page=50), CURSOR, "notice single-page"),
        (pages([1, 2], [], total=1), PAGE | {"TotalPath": "total"}, "notice total-exceeded"),
        (pages([1, 2], [2], [], total=1), PAGE | {"TotalPath": "total"}, "total-exceeded"),
        (pages([1, 2], links=[{"rel": "next", "href": "/2"}]), None, "more-pages"),
        ({"data": [], "retorno": {"status": "Erro"}}, None, "reply-errors"),
        (pages([1, 2], total=3, limit=2), None, "more-pages"),
        (pages([1, 2], total=300), None, "more-pages"),
        (pages([1, 2], meta={"pagination": {"total_pages": 5}}), None, "more-pages"),
        (pages([1, 2], nextRecordsUrl="/2"), None, "more-pages"),
        (pages([1, 2], [], totalElements=3), PAGE, "more-pages"),
        (pages([1, 2], errors=[{"message": "timeout"}]), None, "reply-errors"),
        (pages([1, 2], status="partial"), None, "reply-errors"),
        (pages([1], [2], [], count=1), PAGE | {"TotalPath": "count"}, "notice total-exceeded"),
        (pages([1, 2], count=2), PAGE | {"TotalPath": "count"}, None),
        (pages([1, 2], page=1, total_pages=3), PAGE | {"PagesPath": "page"}, "more-pages"),
        (pages([1, 2], last=False), PAGE | {"HasMorePath": "last"}, "more-pages"),
        (pages([1, 2], [], n=2), PAGE | {"PagesPath": "n"}, "more-pages"),
        (pages([1, 2], [], hasNext=True), PAGE, "more-pages"),
        (pages([1, 2], [], next="/always"), PAGE, None),
        (pages([], [1, 2], []), {"Type": "page", "Start": 0}, None),
        (pages([1, 2], []), {"Type": "offset", "Parameter": "pagina"}, "more-pages"),
        (
            in_turn({"data": items(1), "count": 1, "next": "a"}, {"data": items(2), "count": 1}),
            CURSOR | {"TotalPath": "count"},
            "notice total-exceeded",
        ),
        (pages([1, 2], hasNext=False, total_pages=1), None, None),
    ],
)
def test_an_end_in_doubt_stops_the_run(ask, respond, pagination, code):
    found = ask(respond, DataPath="data", Pagination=pagination)
    assert found.codes == ([code] if code else [])
    assert (code and not code.startswith("notice")) or (found.stop, found.ids) == ("", [1, 2])


@pytest.mark.parametrize("total", [{}, {"TotalPath": "total"}])
def test_a_repeated_record_does_not_make_up_the_total(ask, total):
    def read(*each):
        replies = in_turn(*({"data": page, "total": 4} for page in (*each, [])))
        return ask(replies, DataPath="data", Pagination={"Type": "offset"} | total)

    salt, honey, tea = ({"item": name} for name in ("sal", "mel", "chá"))
    for first, second in (
        (items(1, 2), items(2, 4)),
        (items(1, 2), items(4, 1)),
        (items(1, 2), [{"id": 1, "editado": True}, {"id": 4}]),
        ([{"codigo": 1}, {"codigo": 2}], [{"codigo": 4}, {"codigo": 1}]),
        ([salt, honey], [honey, tea]),
    ):
        assert "Some came twice" in read(first, second).stop
    for first, second in (
        ([salt, honey], [tea, salt]),
        ([salt, salt], [salt, tea]),
        ([{"idade": 20}, {"idade": 30}], [{"idade": 40}, {"idade": 20}]),
        ([{"sku": 1, "qtd": 1}, {"sku": 1, "qtd": 2}], [{"sku": 2, "qtd": 1}, {"sku": 1, "qtd": 1}]),
        ([{"id": id, "filial": 1} for id in (1, 2)], [{"id": id, "filial": 2} for id in (1, 2)]),
        ([{"id": 1, "item": 1}, {"id": 1, "item": 2}], [{"id": 1, "item": 3}, {"id": 2, "item": 1}]),
    ):
        found = read(first, second)
        assert (found.stop, len(found.rows)) == ("", 4)


def test_an_error_with_status_200_is_not_the_last_page(ask):
    def read(reply):
        return ask(in_turn({"data": items(1), "v": 2}, reply), DataPath="data || `[]`", Pagination=PAGE)

    for error in (
        {"retorno": {"erros": [{"erro": {"cod": 18, "msg": "Limite atingido"}}]}},
        {"message": "Please slow down"},
        {"data": [], "mensagem": "Limite de requisições excedido"},
        {"data": None, "errors": [{"message": "timeout"}]},
        {"data": [], "status": "OVER_QUERY_LIMIT"},
        {"data": [], "meta": {"code": 429}},
        {"data": [], "status": False},
        {"data": [], "hasError": True},
        {"data": {"erro": "sessão encerrada"}},
        {"cStat": 656},
        {"data": [], "mensagem": "Problema interno"},
        {"data": {"mensagem": "Limite excedido"}},
        {"mensagem": "Sem permissão para consultar"},
        "Erro",
    ):
        assert read(error).codes == ["reply-errors"], error
    for end in (
        {},
        {"v": 2},
        {"data": {}},
        {"data": [{}]},
        {"data": None, "total": 0},
        {"mensagem": "Nenhum registro encontrado", "codigo": 7},
        {"data": [], "message": "Consulta sem falhas", "status": 200, "error": None},
        {"data": [], "message": "Nenhum registro", "status": 404},
        {"data": [], "message": "Página excede o total"},
    ):
        assert (read(end).stop, read(end).ids) == ("", [1]), end


def test_a_state_or_a_message_that_belongs_to_the_data_is_no_failure(ask):
    for beside in ({"message": "Seu token expira em 3 dias"}, {"avisos": ["Em testes"]}, {"status": "failed"}):
        found = ask(pages([1], [], **beside), DataPath="data", Query={"status": "failed"}, Pagination=PAGE)
        assert (found.stop, found.ids) == ("", [1]), beside
    order = {"numero": 7, "status": "expirado", "descricao": "Manutenção", "itens": []}
    assert ask(order, DataPath="itens").stop == ""
    assert ask(order | {"status": "erro"}, DataPath="itens").codes == ["reply-errors"]
    assert ask([{"codigo": 450, "status": "bloqueado"}]).stop == ""


def test_a_reply_that_is_only_an_error_is_no_row_of_a_loop(ask):
    loop = {"DataPath": "@", "Query": {"n": "${n}"}, "Loop": {"Name": "n", "Values": [1, 2]}}
    for error in ({"erro": True}, {"status": "ERROR", "message": "Wait"}, {"message": "Too many requests"}):
        assert ask(in_turn({"id": 1}, error), **loop).codes == ["reply-errors"], error
    for row in ({"id": 1, "status": "erro"}, {"codigo": 1, "total": 90, "itens": items(1, 2)}):
        assert ask(row, **loop).stop == "", row


def test_a_count_of_the_first_page_lets_no_failure_end_the_pages(ask):
    for error in ({"erro": "limite"}, Answer({}, 500), Answer(b"<html>")):
        replies = in_turn({"data": items(1, 2), "total": 2}, error)
        assert ask(replies, DataPath="data || `[]`", Pagination=PAGE, Retries=0).stop, error


def test_pages_go_on_past_an_empty_record_and_an_empty_page_that_leads_on(ask):
    records = [{"id": 1}, {}, {"id": 2}]
    assert ask(lambda request: records[int(request.query["offset"]) :][:2], Pagination={"Type": "offset"}).ids == [1, 2]
    assert ask(pages([1], [], [2], [], next="/on"), DataPath="data", Pagination=PAGE).ids == [1, 2]


def test_pages_in_an_envelope_that_is_a_list_of_one(ask):
    for path in ("[].pedidos[]", "[0].pedidos"):
        replies = in_turn(*([{"loja_id": 1, "pedidos": page}] for page in (items(1, 2), items(3), [])))
        found = ask(replies, DataPath=path, Pagination=PAGE)
        assert (found.stop, found.ids) == ("", [1, 2, 3])


def test_an_empty_list_at_the_side_and_an_empty_object_are_not_the_rows(ask):
    for reply, ids in (
        ({"dados": items(1, 2), "avisos": [], "removidos": []}, [1, 2]),
        ({"pedidos": items(1, 2), "links": [{"rel": "self"}], "messages": []}, [1, 2]),
        ({"messages": items(1, 2)}, [1, 2]),
        ({"dados": items(1, 2), "resumo": {"erros": 3}}, [1, 2]),
        ({"id": 1, "tags": []}, [1]),
        ({"dados": [{"id": 1}, {}]}, [1]),
        ({"gerado_em": "2026-10-01", "pedidos": [], "meta": {"total": 0}, "links": [{"rel": "self"}]}, []),
    ):
        found = ask(reply)
        assert (found.stop, found.ids) == ("", ids), reply
    for reply, words in (
        ({"data": {"items": items(1)}, "messages": []}, "data.items"),
        ({"retorno": {"pedidos": items(1)}, "pendencias": []}, "retorno.pedidos"),
        ({"data": {"id": 1}, "warnings": [{"text": "old"}]}, "warnings, data"),
        ({"id": 1, "parcelas": []}, "parcelas, @"),
        ({"id": 1, "links": [{"rel": "self"}]}, "links, @"),
        ({"cliente": {"id": 1}, "pendencias": []}, "pendencias, cliente"),
        ({"pedidos": [], "filiais": items(1)}, "pedidos, filiais"),
        ({}, "DataPath"),
        ({"1001": {"v": 1}, "1002": {"v": 2}}, "values(@)"),
    ):
        assert words in ask(reply).stop, reply
    found = ask(
        in_turn({"id": 1}, {}), DataPath="@", Query={"n": "${n}"}, Loop={"Name": "n", "Values": [1, 2], "As": "n"}
    )
    assert (found.stop, found.ids) == ("", [1])


def test_nan_is_null(ask):
    assert ask(Answer(b'[{"v": 1}, {"v": NaN}]')).rows == [{"v": 1}, {"v": None}]


def test_a_status_for_no_rows_is_doubted_where_a_cursor_led(offline, serve):
    api = serve(in_turn({"data": items(1), "next": "a"}, Answer({"erro": "expired"}, status=404)))
    reads(offline, api.url, DataPath="data", Pagination=CURSOR, EmptyStatus=[404])
    assert list(warned(offline.run(code=9))) == ["more-pages"]


def test_pages_that_are_objects_need_a_data_path(offline, serve):
    reads(offline, serve(by_page).url, Pagination=PAGE)
    assert "Name the list in DataPath" in failure(offline)


def test_what_first_appears_on_page_forty_is_kept_exactly(offline, serve):
    last = b'[{"id": 12345678901234567890, "v": 0.1, "c": {"uf": "SP"}}]'
    api = serve(in_turn(*([{"id": n, "v": 1}] for n in range(39)), Answer(last), []))
    reads(offline, api.url, Pagination=PAGE)
    offline.run()
    assert offline.rows("ID", "V", "C_UF")[-2:] == [(38, 1, None), (12345678901234567890, Decimal("0.1"), "SP")]


def test_a_preview_stops_early(offline, serve):
    api = serve(lambda request: items(request.query["page"]))
    reads(offline, api.url + "/${n}", Pagination=PAGE, Loop={"Name": "n", "Values": [1, 2, 3]})
    assert len(offline("flow", "preview-node", "flow:1", "--node", "api", "--limit", 3)["rows"]) == 3
    assert len(api.requests) <= 4
