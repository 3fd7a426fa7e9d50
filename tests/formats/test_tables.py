"""Finding the table among titles, totals and notes. In a sample, `|` ends a line, and `>` opens one that is data."""

import re

import pytest
import xlsxwriter

from comporta.formats import csv_file
from comporta.model.errors import ComportaError
from tests.formats.reading import read, read_csv

SAME = [
    # Titles, and keys with their values
    "Vendas|Ano: 2026|loja;v|>A;30|Fonte: rede|Notas:|Parciais.|A rever.|Fim|Mais|Outra",
    "Empresa;Acme|Filial;12|Período;10/2026||loja;v|>A;10|>B;20",
    "Empresa;Acme|Emissão;25/10/2026|loja;v|>A;10",
    "Empresa;Acme||loja;v|>A;10|>B;20",
    "Preparado por;Ana|Setor;Vendas||loja;valor|>A;10|>B;20",
    "Banco;Um|Agência;12|Conta;34|Titular;Ana|Moeda;BRL|Tipo;PJ|Canal;Web|loja;uf;v|>A;SP;10",
    "Empresa:;Acme;Período:;10/2026|loja;uf;item;v|>A;SP;Sal;10",
    "Clientes|Ativos|Sul|2026|nome;uf|>Ana;SP||Fonte: cadastro|Notas:|Um|Dois|Três|Quatro",
    "loja;v|>A;10|>B;20|>Total Express;7|>Soma Peças;3",
    "empresa;v|>Acme;2000|>Beta;10|>Gama;20",
    "Acme;;Pág. 1|Vendas;;25/10/2026||id;uf;v|>1;SP;10|Acme;;Pág. 2|Vendas;;25/10/2026||id;uf;v|>2;RJ;5",
    "De;25/10/2026|Até;26/10/2026|loja;valor|>A;10",
    # Notes
    "dia;v|>2026-10-25;10|>2026-10-26;20|Fonte;Comitê",
    "loja;uf;v|>A;SP;10|>B;RJ;20|Sem devoluções.",
    "loja;uf;v|>A;SP;10|>B;RJ;20||25/10/2026 10:00",
    "loja;uf;v|>A;SP;10|>B;RJ;20||Fonte: caixa|Sem devoluções.",
    "loja;v|>A;10|>B;20|Valores sujeitos a revisão posterior.",
    "loja;v|>A;10|>B;20|Gerado em:;25/10/2026|Usuário:;ana",
    "id;nome;v|>1;A;10|>2;B;20||Legenda|A;Ativo|I;Inativo",
    "loja;v|>A;10|>B;20|* Sem frete|(1) Dado estimado",
    "Vendas|loja;v|>A;10|Página 1|Vendas|loja;v|>B;20|Página 2",
    "uf;v|>Acre;10|>Bahia;20|Fonte: rede||Notas|Símbolo;Significado|-;Zero absoluto.|0;Zero por arredondamento",
    "loja;v|-----;-----|>A;10|>B;20|Valores em reais",
    "loja;uf;v|>A;SP;10|>B;RJ;|>C;;||Responsável;Ana",
    "obs;quem|>Fonte: site;ana|>Nota: ligar;bia",
    "id;obs;v|>1;ok;2|>2;Entregar na portaria do prédio.;",
    "Empresa;Acme|Setor;RH||nome;cargo|>Ana;Gerente|>Bia;Analista",
    "item;v|>Cabo;10|>Fonte 12V;35|>Nota Fiscal;20|>Média;3",
    # Rows that only look like totals
    "nome;uf;v|>A;SP;10|>B;RJ;20|>Total;MG;7",
    "nome;uf;v|>A;SP;10|>Total;SP;10|>B;SP;7",
    "id;nome;v|>1;A;10|>2;B;20|>3;Total;30",
    "id;nome;v|>1;A;10|>2;B;20|>3;;30",
    "nome;v|>A;10|>;10|>B;7",
    "nome;uf;v|>A;SP;10|>Soma Peças;;10|>B;RJ;7|>Posto Total;;3|>C;SP;1",
    "nome;v|>A;10|>B;20|>;7",
    "nome;v|>A;1|>B;2|>;3|>C;4|>;9|>D;1|>;5|>E;2",
    "setor;v|>A;10|>B;20|>Geral;700",
    "setor;v|>A;0|>B;0|>Geral;0",
    "v|>10|>20|>30",
    "campo|>nome|>total|>data",
]
TOTALS = [
    "loja;v|>A;10|>B;20|>C;7|;37",
    "loja;v|>A;10|>B;20|** TOTAL GERAL **;30|Média;15|Conferido",
    "loja;vendas do ano;mês 1|>A;30;1|Total;30;1",
    "loja;v|>A;10|>B;20|Total outubro;30",
    "loja;v|Total;30|>A;10|>B;20",
    "loja;v|>A;10|>B;20|Subtotal;30|>C;5|Subtotal;5|Total;35",
    "loja;v|>A;10|>B;20|;30|>C;5|>D;6|;11|;41",
    "id;dia;v|>1;2026-10-25;10|>2;2026-10-26;20|Soma;;30",
    "id;nome;uf;v|>1;A;SP;10|>2;B;RJ;20|;;Total:;30",
    "id;nome;uf;v|>1;A;SP;10|>2;B;RJ;20|Total;30",
    "id;nome;v|>1;A;10|>2;B;20|Total de registros;2",
    "loja;uf;v|>A;SP;10|>B;RJ;20|Total;2 lojas;30",
    "qtd;item;v|>1;Sal;10|>3;Mel;20|4;;30",
    "item;qtd;preco;v|>Sal;2;5;10|>Mel;4;9;36|Total;6;7;46",
    "loja;item;v|>A;Sal;1|>A;Mel;2|A Total;;3|>B;Sal;4|B Total;;4|Total geral;;7",
    "loja;item;v|>A;Sal;1|A;Total;1|>B;Sal;4|>B;Mel;2|B;Total;6",
    "loja;item;v|>A;Sal;1|>A;Mel;2|A;;3|>B;Sal;4|>B;Mel;5|B;;9|;;12",
    "loja;item;v|>A;Sal;9|>B;Sal;1|>B;Mel;2|Total B;;3|>C;Sal;4|Total;;16",
    "loja;item;v|Total;;12|A Total;;3|>A;Sal;1|>A;Mel;2|B Total;;9|>B;Sal;4|>B;Mel;5",
    "uf;loja;v|>SP;A;1|>SP;A;2|;Total A;3|>SP;B;4|;Total B;4|Total SP;;7|>RJ;C;5|;Total C;5|Total RJ;;5|Total;;12",
    "id;nome;v|>1;A;10|>2;B;20|Total de registros: 2",
    "loja;v|>A;10|>B;20|Suma;30",
    "loja;v|>A;10|>B;20|Consolidado;30",
    "loja;uf;v|>A;SP;10|>B;RJ;20|2;;30",
    "loja;v|>A;0|>B;0|;0",
    "id;nome;v|>1;A;1011|>2;B;2022|999;Total geral;3033",
    "loja;item;v|A;;3|>A;Sal;1|>A;Mel;2|B;;9|>B;Sal;4|>B;Mel;5",
    "uf;sexo;v|AC;Total;3|>AC;H;1|>AC;M;2|BA;Total;9|>BA;H;4|>BA;M;5",
    "id;nome;v|0;Total;3033|>1;A;1011|>2;B;2022",
    "conta;v|>A;-10|>B;10|;0",
    "nome;horas|>Ana;08:30:00|>Bia;17:45:00|Total;26:15:00",
    "nome;v|>A;10|>;10|>B;5|Total;25",
]
DOUBTS = [
    "nome;v|>A;10|>B;20|>Total;7",
    "nome;v|>A;10|>Total;10|>B;20",
    "nome;uf;v|>A;SP;10|>B;RJ;20|>Total abril;;31",
    "nome;v|>A;10|>B;20|>;31",
    "nome;v|>A;10|>B;20|>Total vendas;31",
    "nome;nf;v|>A;11;1025|>B;12;2050|>;13;3075",
    "nome;uf;v|>A;SP;10|>B;RJ;20|Total;;30|>Frete;;5",
    "loja;v|>Centro;10|>Centro;20|>Centro Total;31|>Praia;5",
    "nome;v|>A;10|>B;20|>;30|>C;5",
    "nome;v|>A;10|>B;20|>Total Express;30|>C;3",
    "nome;v|>A;10|>B;20|Total;30||>Meta;50",
    "nome;qtd;v|>A;1;10|>B;1;20|>Total;2;7",
    "nome;uf;v|>A;SP;10|>B;RJ;20|>Total;MG;30",
    "id;nome;v|>1;A;10|>2;B;20|>999;Total;30",
    "qtd;v|>1;11|>2;22|>5;33|>8;66",
    "item;v|>Cabo;10|>Fonte ATX: 500W;|>Mouse;",
]


def cells(sample):
    return [line.lstrip(">").split(";") for line in sample.split("|")]


def workbook(path, **samples):
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True, "in_memory": True}) as book:
        for name, sample in samples.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(cells(sample)):
                sheet.write_row(line, 0, row)


def savings(folder, sample):
    """As a program writes it, as a spreadsheet exports it, and as the spreadsheet."""
    rows = cells(sample)
    width = max(map(len, rows))
    yield read_csv(folder, "".join(";".join(row) + "\n" for row in rows))
    yield read_csv(folder, "".join(",".join([*row, *[""] * width][:width]) + "\r\n" for row in rows))
    workbook(folder / "a.xlsx", S=sample)
    yield read(folder, "ExtractFile", Path="a.xlsx")


def shown(result):
    return [";".join("" if cell is None else str(cell) for cell in row) for row in result.rows]


def outcome(result):
    return "doubt" if result.doubts else "notice" if result.warnings else None


@pytest.mark.parametrize(
    ("sample", "kind"),
    [(each, kind) for kind, samples in {None: SAME, "notice": TOTALS, "doubt": DOUBTS}.items() for each in samples],
)
def test_only_the_data_is_loaded(tmp_path, sample, kind):
    for result in savings(tmp_path, sample):
        assert (shown(result), outcome(result)) == (re.findall(r">([^|]*)", sample), kind), result.warnings
        assert set(result.warnings) <= {"totals-row"}


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        ("Tabela 1|Estado;Ano|Estado;2025|>Acre;100|>Bahia;200", "ESTADO;ANO 2025"),
        ("Estado;Ano|;2025|>Acre;100|>Bahia;200", "ESTADO;ANO 2025"),
        ("cod;uf;Sexo|cod;uf;2022|cod;uf;Ele;Ela|>12;AC;1;2|>29;BA;3;4", "COD;UF;ELE;ELA"),
        ("nome;Endereço|;rua;cidade|>Ana;Rua A;Recife|>Bia;Rua B;Natal", "NOME;RUA;CIDADE"),
        ("loja;peso;v|;kg;R$|>A;1;2|>B;3;4", "LOJA;PESO;V"),
        ("loja;Jan;;Fev|;qtd;v;qtd;v|>A;1;2;3;4", "LOJA;JAN QTD;JAN V;FEV QTD;FEV V"),
        (";Jan;;Fev|loja;qtd;v;qtd;v|>A;1;2;3;4", "LOJA;JAN QTD;JAN V;FEV QTD;FEV V"),
        ("loja;Vendas|;2025;2026|>A;1;2|>B;3;4", "LOJA;VENDAS 2025;VENDAS 2026"),
        ("Cadastro;;Números|id;nome;peso|>1;A;2|>2;B;4", "ID;NOME;PESO"),
        ("loja;25/01/2026;25/02/2026|>A;1;2", "LOJA;25/01/2026;25/02/2026"),
        ("a;b;A ;a_2;a|>1;2;3;4;5", "A;B;A_3;A_2;A_4"),
    ],
)
def test_a_header_of_any_shape_names_each_column_once(tmp_path, sample, names):
    for result in savings(tmp_path, sample):
        assert (shown(result), result.warnings) == (re.findall(r">([^|]*)", sample), {})
        assert ";".join(result.table.column_names) == names


def test_a_first_row_with_words_for_values_is_not_taken_for_the_header(tmp_path):
    for result in savings(tmp_path, "loja;v;dia|A;valor a definir;sem data|B;1;2026-10-25|C;2;2026-10-26"):
        assert len(result.rows) == 3


def test_neither_of_two_tables_is_left_out_unnoticed(tmp_path):
    with pytest.raises(ComportaError, match=r"whether line 5 of a\.csv is the header"):
        read_csv(tmp_path, "loja;valor\nA;10\nB;5\n\nitem;qtd;uf;peso\nSal;3;SP;1\nMel;4;RJ;2\n")


def test_a_heading_among_the_rows_is_a_doubt(tmp_path):
    result = read_csv(tmp_path, "item;v\nSal;1\nMel;2\nTotal;3\nPraia;\nSal;4\nTotal;4\n")
    assert "line 5 of a.csv may be a note or a heading" in result.warnings["totals-row"]


def test_totals_are_found_all_through_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_file, "BLOCK_BYTES", 2048)
    lines = ["id;loja;v"]
    for group in range(3):
        lines += [f"{group * 500 + id};L{group};1.000,10" for id in range(500)] + [f"Total L{group};;500.050,00"]
    result = read_csv(tmp_path, "\n".join([*lines, ";;1.500.150,00"]))
    assert (result.table["ID"].to_pylist(), outcome(result)) == (list(range(1500)), "notice")
    assert "4, such as line 502 of a.csv" in result.warnings["totals-row"]
    lines[-1] = "Total L2;;500.051,00"
    assert (
        "line 1504 of a.csv may be a total"
        in read_csv(tmp_path, "\n".join(lines), Types={"id": "text"}).warnings["totals-row"]
    )


@pytest.mark.parametrize(
    ("samples", "footer_rows", "kind"),
    [
        (["id;v|>1;10|>2;20|Total;30", "id;v|>3;100|>4;200|>5;300"], 1, None),
        (["id;v|>1;10|Total;10|Fim", "id;v|>3;100|>4;200|Fim"], 2, None),
        (["nome;v|>A;10|Total;10", "nome;v|>B;20|>Total Express;4"], 1, None),
        (["nome;v|>A;10|Total;10", "nome;v|>B;1|>C;2|>D;4|>E;7"], 1, None),
        (["nome;v|>A;10|Total;10", "nome;v|Total;0"], None, "notice"),
        (["nome;v|>A;10|>B;20|Total;7"], 1, None),
        (["nome;v|>A;10|>B;20|>C;7|Brasil;37"], 1, None),
        (["nome;v|>A;10|>B;20|Média;15"], 1, None),
        (["nome;v|>A;10|>B;20|Total;30|Fonte: caixa"], 1, "notice"),
        (["nome;v|>A;10|>B;20|>Total;30"], 0, None),
        (["id;v|>1;10|2;20", "id;v|>3;100|4;200"], 1, "doubt"),
    ],
)
def test_footer_rows_takes_no_data_from_any_file(tmp_path, samples, footer_rows, kind):
    for place, sample in enumerate(samples):
        (tmp_path / f"{place}.csv").write_text(sample.replace(">", "").replace("|", "\n"))
    result = read(tmp_path, "ExtractStaticCSV", Path="*.csv", FooterRows=footer_rows)
    assert (shown(result), outcome(result)) == (re.findall(r">([^|]*)", "|".join(samples)), kind)


@pytest.mark.parametrize("other", ["id;v (R$)\n2;20", "id;v;obs\n2;20;x", "id\n2"])
def test_a_column_that_one_file_lacks_is_a_doubt(tmp_path, other):
    (tmp_path / "1.csv").write_text("id;v\n1;10\n")
    (tmp_path / "2.CSV").write_text(other)
    result = read(tmp_path, "ExtractStaticCSV", Path="*.csv")
    assert (len(result.rows), result.doubts) == (2, {"columns-differ"})


def test_each_sheet_is_judged_by_itself_and_can_be_a_column(tmp_path):
    def load(**options):
        return read(tmp_path, "ExtractFile", Path="a.xlsx", Sheet="*", **options)

    workbook(tmp_path / "a.xlsx", Jan="Metas||loja;v|A;1|B;2|Total;3", Fev="v;loja|4;A;rever")
    result = load(SheetColumn="aba", FileColumn="arquivo")
    assert shown(result) == ["A;1;;a.xlsx;Jan", "B;2;;a.xlsx;Jan", "A;4;rever;a.xlsx;Fev"]
    assert "line 6 of a.xlsx (Jan)" in result.warnings["totals-row"]
    with pytest.raises(ComportaError, match=r"SheetColumn is LOJA, and a\.xlsx \(Jan\)"):
        load(SheetColumn="loja")
