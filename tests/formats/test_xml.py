import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from comporta.formats import xml_parser, xml_spool, xml_walk
from comporta.model.errors import ComportaError
from tests.formats.reading import read

INVOICES = str(Path(__file__).parents[2] / "examples/nfe/notas/*.xml")


def read_xml(folder, *texts, **options):
    for number, text in enumerate(texts):
        (folder / f"{number}.xml").write_bytes(text.encode() if isinstance(text, str) else text)
    return read(folder, "ExtractFile", **{"Path": "*.xml", **options})


def records(result):
    return [{name: value for name, value in row.items() if value is not None} for row in result.table.to_pylist()]


def test_invoices_give_a_row_for_each_item_with_what_follows_it(tmp_path):
    result = read_xml(tmp_path, Path=INVOICES, DataPath="det", Skip=["procEventoNFe"], FileColumn="arquivo")
    columns = result.table.to_pydict()
    assert not result.warnings
    assert columns["ARQUIVO"] == ["101-procNFe.xml", "101-procNFe.xml", "102-procNFe.xml", "103-nfe.xml"]
    assert columns["NITEM"] == [1, 2, 1, 1]
    assert columns["PROD_QCOM"] == [2, Decimal("10.5"), 1, 1]
    assert columns["INFNFE_TOTAL_ICMSTOT_VNF"] == [79, 79, Decimal("18.5"), 4]
    assert columns["NFEPROC_PROTNFE_INFPROT_NPROT"] == ["135260000000101"] * 2 + ["135260000000102", None]
    assert columns["INFNFE_IDE_DHEMI"][3] == datetime(2026, 9, 1, 1, 30, tzinfo=UTC)
    assert (columns["PROD_CFOP"][0], columns["INFNFE_VERSAO"][0]) == ("5102", "4.00")
    assert columns["INFNFE_PAG_DETPAG_TPAG"] == ["01", "01", "17", "01"]
    assert columns["INFNFE_PAG_DETPAG_MORE"][1:3] == ['[{"tPag":"17","vPag":"50.00"}]', None]


def test_an_event_among_invoices_is_a_doubt(tmp_path):
    result = read_xml(tmp_path, Path=INVOICES, DataPath="/nfeProc/NFe/infNFe/det")
    assert (len(result.rows), result.doubts) == (4, {"file-unmatched"})
    assert "102-cancelamento.xml" in result.warnings["file-unmatched"]
    assert "Skip: [procEventoNFe]" in result.warnings["file-unmatched"]


def invoice(key, *values, protocol=True):
    items = "".join(f"<det><vProd>{value}</vProd></det>" for value in values)
    text = f'<NFe><infNFe Id="NFe{key}">{items}</infNFe></NFe>'
    return f"<nfeProc>{text}<protNFe><infProt><cStat>100</cStat></infProt></protNFe></nfeProc>" if protocol else text


@pytest.mark.parametrize(("path", "files"), [("det", ["1.xml", "2.xml", "2.xml"]), ("NFe", ["1.xml", "2.xml"])])
def test_of_an_invoice_that_comes_again_the_copy_with_the_protocol_stays(tmp_path, path, files):
    texts = invoice(1, 5, 6, protocol=False), invoice(2, 5), invoice(1, 5, 6), f"<lote>{invoice(2, 5)}</lote>"
    result = read_xml(tmp_path, *texts, DataPath=path, FileColumn="f")
    assert (result.table["F"].to_pylist(), result.doubts) == (files, set())
    assert "left out: 2" in result.warnings["document-twice"]


def test_an_invoice_that_comes_again_with_other_items_is_a_doubt(tmp_path):
    result = read_xml(tmp_path, invoice(1, 5), invoice(1, 6), DataPath="det")
    assert (len(result.rows), result.doubts) == (2, {"document-twice"})


def test_all_invoices_may_lack_instalments(tmp_path):
    result = read_xml(tmp_path, invoice(1, 5), DataPath="cobr/dup")
    assert (result.rows, result.doubts) == ([], set())


@pytest.mark.parametrize(("second", "doubts"), [("<l/>", set()), ("<l><s>2</s></l>", {"file-unmatched"})])
def test_an_empty_list_is_told_from_other_elements(tmp_path, second, doubts):
    result = read_xml(tmp_path, "<x><l><r>1</r></l></x>", f"<x>{second}</x>", DataPath="r")
    assert (records(result), result.doubts) == ([{"R": 1}], doubts)
    assert "1.xml" in result.warnings["file-unmatched"]
    assert "Skip" not in result.warnings["file-unmatched"]


def test_ancestors_reach_rows_that_were_put_on_disk_before_they_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_parser, "_BLOCK", 64)
    monkeypatch.setattr(xml_spool, "_CHUNK_ROWS", 5)
    monkeypatch.setattr(xml_spool, "_BATCH_BYTES", 60)
    sizes = [0, 1, 12, 0, 3]
    orders = "".join(
        f"<p>{''.join(f'<i><n>{n}</n></i>' for n in range(size))}<id>{id}</id></p>" for id, size in enumerate(sizes)
    )
    result = read_xml(tmp_path, f"<r>{orders}<fim>x</fim></r>", "<r><p><i><n>7</n></i></p></r>", DataPath="i")
    expected = [{"N": n, "P_ID": id, "R_FIM": "x"} for id, size in enumerate(sizes) for n in range(size)]
    assert records(result) == [*expected, {"N": 7}]
    assert "elements p left out, which have no row inside: 2." in result.lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<a:l xmlns:a="u"><a:r a:id="1"><b:x>p</b:x></a:r><r><x>q</x></r></a:l>', [{"ID": 1, "X": "p"}, {"X": "q"}]),
        ('<l><r><x xsi:nil="true"/><y><![CDATA[a<b]]> &amp; &#231;</y></r></l>', [{"Y": "a<b & ç"}]),
        ('<l><r><v moeda="BRL"> 1.000 </v></r></l>', [{"V": Decimal(1), "V_MOEDA": "BRL"}]),
        ("<l><r><v>1.000</v><w>2,50</w></r></l>", [{"V": 1000, "W": Decimal("2.5")}]),
        ("<l><r><x>um <b>dois</b> três</x></r></l>", [{"X": "um três", "X_B": "dois"}]),
        ('<l><r id="a"><id>b</id><ID>c</ID></r></l>', [{"ID": "b", "ID_MORE": '["c"]', "ID_2": "a"}]),
        ("<l><r><Uf>SP</Uf></r><R><UF>RJ</UF></R></l>", [{"UF": "SP"}, {"UF": "RJ"}]),
        ('<!DOCTYPE r [<!ATTLIST r m CDATA "x">]><r>a</r>', [{"R": "a"}]),
        (
            "<InfNfse><r><ItemListaServico>14.10</ItemListaServico><ValorIss>1.500</ValorIss></r></InfNfse>",
            [{"ITEMLISTASERVICO": "14.10", "VALORISS": Decimal("1.5")}],
        ),
        ("<l><r><t>a</t><t/><t>c</t></r><r><t>d</t></r></l>", [{"T": "a", "T_MORE": '[null,"c"]'}, {"T": "d"}]),
        ("<l><r>a</r><r/><r>b</r></l>", [{"R": "a"}, {}, {"R": "b"}]),
        ("<l><r><r>a</r></r></l>", [{"R": "a"}]),
        ("<r><cep>13000100</cep><codItem>7</codItem><n>7</n></r>", [{"CEP": "13000100", "CODITEM": "7", "N": 7}]),
        ("<r><d>2026-04-03</d><Signature><KeyInfo><c>x</c></KeyInfo></Signature></r>", [{"D": date(2026, 4, 3)}]),
        (
            "<g><n>a</n><G><n>b</n><r>1</r></G><r>2</r></g>",
            [{"R": 1, "G_N": "a", "G_2_N": "b"}, {"R": 2, "G_N": "a"}],
        ),
        ('\n <?xml version="1.0"?><!DOCTYPE l SYSTEM "l.dtd"><l><r>a</r></l>\0\0', [{"R": "a"}]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><r>Pão</r>'.encode("latin-1"), [{"R": "Pão"}]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><r>Pão</r>', [{"R": "Pão"}]),
        ('<?xml version="1.0" encoding="utf-16"?><r>Pão de açúcar</r>', [{"R": "Pão de açúcar"}]),
        ('<?xml version="1.0" encoding="utf-16"?><r>Pão</r>'.encode("utf-16"), [{"R": "Pão"}]),
        ("\ufeff<r>Pa\u0303o</r>", [{"R": "Pão"}]),
        ("<l/>", []),
    ],
)
def test_what_xml_may_hold(tmp_path, text, expected):
    result = read_xml(tmp_path, text, DataPath="r")
    assert (records(result), result.warnings) == (expected, {})


def test_later_occurrences_keep_their_own_lists(tmp_path):
    text = '<l><r><k>1</k><k n="2"><p><q>x</q></p><t>a</t><t>b</t></k></r></l>'
    [row] = records(read_xml(tmp_path, text, DataPath="r"))
    assert json.loads(row["K_MORE"]) == [{"@n": "2", "p/q": "x", "t": "a", "t/#more": ["b"]}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<x><em>a</em><l><c><n>1</n></c><c><n>2</n></c></l></x>", [{"X_EM": "a", "N": 1}, {"X_EM": "a", "N": 2}]),
        ("<l><c><n>1</n><e><uf>SP</uf></e></c></l>", [{"N": 1, "E_UF": "SP"}]),
        ("<l><c><n>1</n><t>a</t><t>b</t></c></l>", [{"N": 1, "T": "a", "T_MORE": '["b"]'}]),
        ("<itens><item><d><n>1</n></d></item></itens>", [{"D_N": 1}]),
        ("<l/>", []),
    ],
)
def test_the_one_list_needs_no_data_path(tmp_path, text, expected):
    assert records(read_xml(tmp_path, text)) == expected


def test_the_options_of_other_files_apply(tmp_path):
    (tmp_path / "a.txt").write_bytes(
        "<l><r><d>03/04/2026</d><v>1.000</v><n>7</n><x>ç</x><y>-</y></r></l>".encode("cp850")
    )
    options = {"Decimal": ",", "DateFormat": "dd/MM/yyyy", "NullValues": ["-"], "Types": {"n": "text", "z": "date"}}
    result = read_xml(tmp_path, Path="a.txt", Format="XML", Encoding="cp850", **options)
    assert result.rows == [(date(2026, 4, 3), 1000, "7", "ç", None, None)]
    assert result.types["Z"] == "date"


@pytest.mark.parametrize(
    ("text", "path", "words"),
    [
        ('<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>', "r", "declares the entity e"),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "0.xml">]><r>&e;</r>', "r", "declares the entity e"),
        ('<!DOCTYPE r SYSTEM "r.dtd"><r n="P&atilde;o"/>', "r", "undefined entity"),
        ("<l>\n<r>1</r>\n<r>2", "r", "line 3 of 0.xml is not well-formed"),
        ("", "r", "0.xml is empty"),
        ("<x><em>a</em><lista/></x>", None, "one of these: x."),
        ('<?xml version="1.0" encoding="utf-8"?><r>Pão</r>'.encode("cp1252"), "r", "set Encoding"),
        ("<r>" + "<a>" * 70, "r", "more than 64 deep"),
        ("<r>" + "".join(f"<a{n}/>" for n in range(2001)) + "</r>", "r", "more than 2,000 different fields"),
        ("<l><r><n/></r><r><n/></r></l>", "s", "one of these: l/r."),
        ("<l><p><i><n/></i><i><n/></i></p><p><i><n/></i></p></l>", None, "one of these: l/p, p/i."),
        ("<vendas><venda><i><n/></i><i><n/></i></venda></vendas>", None, "one of these: vendas/venda, venda/i."),
        ("<p><itens><i>1</i></itens><brindes><i>2</i></brindes></p>", "i", "both p/itens/i and p/brindes/i"),
        ("<infNFe>\n<det><vProd>1.5</vProd></det>\n<det><vProd>x</vProd></det></infNFe>", "det", "line 3 of 0.xml"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(tmp_path, text, path, words):
    with pytest.raises(ComportaError) as raised:
        read_xml(tmp_path, text, DataPath=path)
    assert words in f"{raised.value.cause} {raised.value.advice}"


@pytest.mark.parametrize("text", ["<l><r>{}</r></l>", '<l><r n="{}"/></l>'])
def test_a_row_has_a_limit(tmp_path, monkeypatch, text):
    for module in (xml_parser, xml_walk):
        monkeypatch.setattr(module, "MAX_HELD", 1000)
    with pytest.raises(ComportaError, match="a row with its ancestors' fields passes"):
        read_xml(tmp_path, text.format("x" * 600_000), DataPath="r")


def test_a_long_list_beside_the_rows_is_not_copied_into_each(tmp_path):
    text = f"<l>{'<cliente><n>Nome e sobrenome</n></cliente>' * 4000}{'<r>1</r>' * 4000}</l>"
    with pytest.raises(ComportaError, match="long list of cliente"):
        read_xml(tmp_path, text, DataPath="r")
    assert read_xml(tmp_path, text, DataPath="r", Skip=["cliente"]).rows == [(1,)] * 4000
