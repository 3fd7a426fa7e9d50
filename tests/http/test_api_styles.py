"""APIs in the styles that people meet, each read with the right Pagination, wrong ones and none."""

import json
import re
from dataclasses import dataclass

import pytest

from tests.http.flows import items
from tests.http.server import Answer

SIZE = 2
PAGE, FROM_ZERO, OFFSET = {"Type": "page", "Start": 1}, {"Type": "page", "Start": 0}, {"Type": "offset"}


@dataclass
class Cut:
    """The page of `total` records that a request asks for."""

    start: int
    total: int

    def __post_init__(self):
        self.rows = items(*range(self.total)[self.start : self.start + SIZE])
        self.page, self.pages = self.start // SIZE + 1, -(-self.total // SIZE)
        self.end = self.start + len(self.rows)
        self.more = self.end < self.total
        self.link = f"/?at={self.end}" if self.more else None
        self.token = str(self.end) if self.more else None

    def only(self, /, **fields):
        return {name: value for name, value in fields.items() if value is not None}


def link(path=None):
    return {"Type": "next_link"} | ({"NextPath": path} if path else {})


def cursor(path, **more):
    return {"Type": "cursor", "Parameter": "at", "NextPath": path, **more}


def tiny(c):
    if not c.rows:
        return {"retorno": {"status": "Erro", "codigo_erro": 23, "erros": [{"erro": "A página não existe"}]}}
    rows = [{"pedido": row} for row in c.rows]
    return {"retorno": {"status": "OK", "pagina": c.page, "numero_paginas": c.pages, "pedidos": rows}}


def omie(c):
    reply = {"nPagina": c.page, "nTotPaginas": c.pages, "nRegistros": len(c.rows), "nTotRegistros": c.total}
    return reply | {"titulos": c.rows} if c.rows else Answer({"faultstring": "Não existem registros"}, 500)


def django(c):
    reply = {"count": c.total, "next": c.link, "previous": None, "results": c.rows}
    return reply if c.rows else Answer({"detail": "Página inválida."}, 404)


def spring(c):
    reply = {
        "content": c.rows,
        "pageable": {"pageNumber": c.page - 1, "pageSize": SIZE},
        "numberOfElements": len(c.rows),
    }
    return reply | {"first": not c.start, "last": not c.more, "size": SIZE, "number": c.page - 1}


def graphql(c):
    info = {"hasNextPage": c.more, "endCursor": str(c.end) if c.rows else None}
    other = {"nodes": items(9), "totalCount": 90, "pageInfo": {"hasNextPage": True}}
    return {"data": {"orders": {"edges": [{"node": row} for row in c.rows], "pageInfo": info}, "shops": other}}


def laravel(c):
    links = [{"url": "/", "label": "1", "active": True}, {"url": c.link, "label": "Next &raquo;", "active": False}]
    return {"data": c.rows, "meta": {"current_page": c.page, "last_page": c.pages, "links": links, "per_page": SIZE}}


def in_header(name, value):
    return lambda c: Answer(c.rows, headers=c.only(**{name: value(c)}))


STYLES = {
    "bling": (lambda c: {"data": c.rows}, "data", PAGE),
    "tiny": (tiny, "retorno.pedidos[].pedido", PAGE),
    "omie": (omie, "titulos", PAGE),
    "totvs": (lambda c: {"hasNext": c.more, "items": c.rows}, "items", PAGE | {"HasMorePath": "hasNext"}),
    "protheus": (lambda c: {"items": c.rows, "remainingRecords": c.total - c.end}, "items", PAGE),
    "asaas": (lambda c: {"hasMore": c.more, "totalCount": c.total, "limit": 2, "data": c.rows}, "data", OFFSET),
    "pagarme": (lambda c: {"data": c.rows, "paging": c.only(total=c.total, next=c.link)}, "data", link("paging.next")),
    "odata": (lambda c: c.only(value=c.rows, **{"@odata.nextLink": c.link}), "value", link("@odata.nextLink")),
    "odata2": (lambda c: {"d": {"results": c.rows, "__count": str(c.total)}}, "d.results", OFFSET),
    "jsonapi": (lambda c: {"data": c.rows, "included": items(7, 8, 9), "links": {"next": c.link}}, "data", OFFSET),
    "hal": (
        lambda c: {
            "_embedded": {"lojas": c.rows},
            "_links": c.only(self={"href": "/"}, next=c.link and {"href": c.link}),
        },
        "_embedded.lojas",
        link("_links.next.href"),
    ),
    "spring": (spring, "content", FROM_ZERO),
    "graphql": (graphql, "data.orders.edges[].node", cursor("data.orders.pageInfo.endCursor")),
    "django": (django, "results", PAGE),
    "laravel": (laravel, "data", PAGE),
    "elastic": (
        lambda c: {"_shards": {"total": 9}, "hits": {"total": {"value": c.total, "relation": "eq"}, "hits": c.rows}},
        "hits.hits",
        OFFSET,
    ),
    "fhir": (
        lambda c: {"id": "b", "entry": c.rows, "link": [{"relation": "next", "url": c.link}] * c.more},
        "entry",
        link("link[?relation=='next'].url | [0]"),
    ),
    "facet": (lambda c: [{"metadata": [{"total": c.total}], "data": c.rows}], "[].data[]", OFFSET),
    "pair": (lambda c: [{"page": c.page, "pages": c.pages}, c.rows], "[1]", PAGE),
    "accents": (lambda c: {"dados": c.rows, "próxima_página": c.token}, "dados", cursor("próxima_página")),
    "temMais": (lambda c: {"dados": c.rows, "temMaisRegistros": "S" if c.more else "N"}, "dados", PAGE),
    "named": (lambda c: {"pedidos": c.rows, "totalPedidos": c.total}, "pedidos", OFFSET),
    "token": (lambda c: c.only(files=c.rows or None, nextPageToken=c.token), "files || `[]`", cursor("nextPageToken")),
    "cursor": (lambda c: {"dados": c.rows, "cursor": c.token and f"0{c.token}"}, "dados", cursor("cursor")),
    "link": (in_header("Link", lambda c: c.link and f'<{c.link}>; rel="next"'), None, link()),
    "count": (in_header("X-Total-Count", lambda c: c.total), None, OFFSET),
    "pages": (in_header("X-WP-TotalPages", lambda c: c.pages), None, PAGE),
    "range": (in_header("Content-Range", lambda c: f"items {c.start}-{c.end}/{c.total}"), None, OFFSET),
    "next": (in_header("X-Next-Cursor", lambda c: c.token), None, cursor("header:X-Next-Cursor")),
    "json": (in_header("X-Pagination", lambda c: json.dumps({"HasNext": c.more})), None, PAGE),
}


def serving(name, total):
    reply, _path, right = STYLES[name]

    def respond(request):
        query, first = request.query, right.get("Start", 1)
        start = max(int(query.get("page", first)) - first, 0) * SIZE + int(query.get("offset", query.get("at", 0)))
        return reply(Cut(start, total))

    return respond


@pytest.mark.parametrize("name", STYLES)
def test_a_style_gives_all_its_rows_or_a_stop_that_names_the_option(ask, name):
    _reply, path, right = STYLES[name]
    # With no word of its own on pages, only the size that was asked for shows that a page is full.
    options = {"DataPath": path, "Query": {"limite": SIZE} if name == "bling" else {}}
    for total, paging in ((5, right), (4, right), (1, right), (1, None)):
        found = ask(serving(name, total), Pagination=paging, **options)
        assert (found.stop, found.ids) == ("", list(range(total)))
    for wrong in (None, PAGE, FROM_ZERO, PAGE | {"Parameter": "p"}, link("seguinte"), cursor("previous")):
        found = ask(serving(name, 5), Pagination=wrong, **options)
        assert re.search("Pagination|NextPath", found.stop) or (found.stop, found.ids) == ("", [0, 1, 2, 3, 4]), wrong


def test_a_whole_reply_is_not_stopped(ask):
    rows = [{"id": 1, "qtd": 2, "preco": 10}, {"id": 2, "qtd": 3, "preco": 20}]
    for beside in (
        {"total": 2, "count": 2, "limit": 2, "page": 1, "pages": 1, "next": None},
        {"total": 30},
        {"total": 80},
        {"total": 300.5},
        {"total_itens": 5},
        {"cobranca": {"proxima": "2027-01-05"}, "estoque": {"total": 90}},
        {"id": 7, "total": 95, "frete": 15, "status": "falha", "page_count": 300},
        {"resumo": {"total": 900, "quantidade": 40}, "cliente": {"nome": "Ana", "count": 9}},
        {"recordsTotal": 57, "recordsFiltered": 2},
        {"next_cursor": "a", "has_more": False},
        {"next_page": 1, "total_pages": 1},
        {"paging": {"cursors": {"before": "a", "after": "b"}}},
        {"links": [{"rel": "self", "href": "/"}, {"rel": "next", "href": None}], "_links": {"next": {"href": ""}}},
        {"nextSyncToken": "a", "proximo_vencimento": "2027-01-05", "lastPage": True},
        {"errors": [], "success": True, "error": {"code": 0, "message": "done"}, "erro": "Nenhum", "codigoErro": "00"},
        {"erro": "Sem erros", "errorCode": 200, "errors": [None], "links": {"last": "/?page=1"}},
        {"message": "Seu token expira em 3 dias", "code": 200},
    ):
        found = ask({"itens": rows, **beside}, DataPath="itens")
        assert (found.stop, found.ids) == ("", [1, 2]), beside
    headers = {"X-RateLimit-Total": 600, "X-Request-Count": 9, "Retry-After": 5, "Content-Range": "bytes 0-9/99"}
    assert ask(Answer(rows, headers=headers)).stop == ""
    assert ask({"id": 1, "total": 90, "next": "/2", "itens": rows}, DataPath="@").stop == ""


def test_a_field_that_only_looks_like_an_end_hides_no_sign(ask):
    for beside in (
        {"loja_id": 1, "total": 300},
        {"id": "consulta-7", "count": "300"},
        {"incomplete_results": False, "next": "/2"},
        {"total": 2, "next": {"page": 2}},
        {"page": 0, "last_page": 1},
        {"links": {"self": "/?page=1", "last": "/?page=4"}},
        {"hydra:totalItems": 9},
        {"offset": "itr7/rec2"},
        {"total": 2, "total_pages": 4},
        {"count": 2, "cursor": "abc"},
        {"total": "1.250"},
        {"done": False},
        {"links": [{"rel": "last", "href": "/?page=5"}]},
    ):
        assert ask({"pedidos": items(1, 2), **beside}).codes == ["more-pages"], beside
    assert ask({"itens": items(1, 2), "codigo": 200, "total": 50}).codes == ["more-pages"]


def test_an_envelope_that_is_taken_as_a_row_still_speaks_of_pages(ask):
    assert "numero_paginas = 3" in ask({"retorno": {"numero_paginas": 3, "pedidos": items(1, 2)}}).stop


ORDERS = [{"id": n, "ativo": n not in (2, 3), "itens": items(n * 10, n * 10 + 1) * (n not in (2, 3))} for n in range(5)]
ITEMS = [0, 1, 10, 11, 40, 41]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("r.dados[].itens[]", ITEMS),
        ("r.dados[*].itens | []", ITEMS),
        ("r.dados[?ativo].{id: id}", [0, 1, 4]),
        ("r | dados | [?id > `3`]", [4]),
        ("(r.nada || r.dados)[?ativo] || `[]`", [0, 1, 4]),
        ("r.dados[?ativo].itens[] || `[]`", ITEMS),
        ("sort_by(r.dados, &id)[?ativo]", [0, 1, 4]),
        ("map(&itens, not_null(r.dados, `[]`))[]", ITEMS),
        ("[r.dados[?id < `1`], r.dados[?id > `3`]][]", [0, 4]),
        ("*.dados[].itens[]", ITEMS),
        ("r.por_id.*.itens[]", ITEMS),
        ("values(r.por_id)[?ativo]", [0, 1, 4]),
    ],
)
def test_paging_counts_the_records_whatever_data_path_leaves(ask, path, expected):
    def respond(request):
        start = int(request.query.get("offset") or int(request.query["page"]) * 2)
        page = ORDERS[start : start + 2]
        return {"r": {"total": 5, "dados": page, "por_id": {str(each["id"]): each for each in page}}}

    for paging in (OFFSET, FROM_ZERO, OFFSET | {"TotalPath": "r.total"}):
        found = ask(respond, DataPath=path, Pagination=paging)
        assert (found.stop, found.codes, found.ids) == ("", [], expected)


def test_pages_of_one_record_count_it_and_not_its_items(ask):
    def respond(request):
        return ORDERS[int(request.query["offset"]) :][:1]

    for path in ("[].itens[]", "[0].itens || `[]`"):
        assert ask(respond, DataPath=path, Pagination=OFFSET).ids == ITEMS
