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
        (pages([1], [], total=3), PAGE | {"TotalPath": "total"}, "with 1 of the 3 rows stated"),
        (pages([1], total=3), CURSOR | {"TotalPath": "total"}, "with 1 of the 3 rows stated"),
        (pages([1], more=True), CURSOR | {"HasMorePath": "more"}, "though more were stated"),
        (in_turn({"data": items(1), "n": 3}, Answer(status=204)), PAGE | {"PagesPath": "n"}, "though more were"),
        (pages([1], total=1), PAGE | {"TotalPath": "totl"}, "TotalPath (totl) does not find a whole number"),
        (pages([1], more=True), PAGE | {"HasMorePath": "mor"}, "does not find true or false"),
        (pages([1], next={"a": 1}), CURSOR, "does not find text or a number"),
        (pages([1]), CURSOR | {"NextPath": "a[["}, "NextPath cannot be followed"),
        (in_turn({"data": items(1)}, {"erro": "cota"}), PAGE, '{"erro": "cota"}'),
    ],
)
def test_pages_that_do_not_add_up_fail_the_run(offline, serve, respond, pagination, words):
    reads(offline, serve(respond).url, DataPath="data", Pagination=pagination)
    assert words in failure(offline)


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
        (pages([1, 2], next_cursor="a", has_more=False), None, None),
        ({"data": [{"id": 1, "v": 10}, {"id": 2, "v": 20}], "total": 30}, None, None),
        (pages([1, 2], error={"code": 0, "message": "done"}, erro="Nenhum"), None, None),
        ({"data": [], "retorno": {"status": "Erro"}}, None, "reply-errors"),
        (pages([1, 2], meta={"totalPages": 2}), None, "more-pages"),
        (pages([1, 2], hasNext=True), None, "more-pages"),
        (pages([1, 2], total=3, limit=2), None, "more-pages"),
        (pages([1, 2], total=300), None, "more-pages"),
        (pages([1, 2], total=300.5, count=2), None, None),
        (pages([1, 2], meta={"pagination": {"total_pages": 5}}), None, "more-pages"),
        (pages([1, 2], nextRecordsUrl="/2"), None, "more-pages"),
        (pages([1, 2], [], totalElements=3), PAGE, "more-pages"),
        (pages([1, 2], errors=[{"message": "timeout"}]), None, "reply-errors"),
        (pages([1, 2], errors=[], success=True), None, None),
        (
            in_turn({"data": items(1), "count": 1, "next": "a"}, {"data": items(2), "count": 1}),
            CURSOR | {"TotalPath": "count"},
            "notice total-exceeded",
        ),
        (pages([1, 2], hasNext=False, total_pages=1), None, None),
    ],
)
def test_an_end_in_doubt_stops_the_run(offline, serve, respond, pagination, code):
    reads(offline, serve(respond).url, DataPath="data", Pagination=pagination)
    stops = code and not code.startswith("notice")
    assert list(warned(offline.run(code=9 if stops else 0))) == (code.split()[-1:] if code else [])
    assert stops or offline.ids() == [1, 2]


def test_rows_that_data_path_leaves_out_are_not_missing(offline, serve):
    reads(offline, serve(pages([1, 2], totalCount=2)).url, DataPath="data[?id > `1`]")
    assert (warned(offline.run()), offline.ids()) == ({}, [2])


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
