"""NF-e invoices into a row for each item, from one file and from a file for each. 5 million --rows make 1 GB."""

import shutil
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from benchmarks.bed import comporta, location, make_workspace
from benchmarks.measuring import measure, require_equal, summary

_BYTES_PER_ROW = 200
_HEAD = '<?xml version="1.0" encoding="UTF-8"?>'
_ADDRESS = (
    "<xLgr>Rua das Acácias</xLgr><nro>{n}</nro><xBairro>Centro</xBairro><cMun>3550308</cMun><xMun>São Paulo</xMun>"
    "<UF>SP</UF><CEP>01001000</CEP><cPais>1058</cPais><xPais>Brasil</xPais>"
)
_ITEM = (
    '<det nItem="{item}"><prod><cProd>{code:06}</cProd><cEAN>SEM GTIN</cEAN><xProd>Café torrado nº {code}</xProd>'
    "<NCM>09012100</NCM><CFOP>5102</CFOP><uCom>UN</uCom><qCom>{item}.000</qCom><vUnCom>{price}00</vUnCom>"
    "<vProd>{value}</vProd><cEANTrib>SEM GTIN</cEANTrib><uTrib>UN</uTrib><qTrib>{item}.0000</qTrib>"
    "<vUnTrib>{price}00</vUnTrib><indTot>1</indTot></prod><imposto><ICMS><ICMS00><orig>0</orig><CST>00</CST>"
    "<modBC>3</modBC><vBC>{value}</vBC><pICMS>18.00</pICMS><vICMS>{price}</vICMS></ICMS00></ICMS><PIS><PISAliq>"
    "<CST>01</CST><vBC>{value}</vBC><pPIS>1.65</pPIS><vPIS>0.17</vPIS></PISAliq></PIS><COFINS><COFINSAliq><CST>01</CST>"
    "<vBC>{value}</vBC><pCOFINS>7.60</pCOFINS><vCOFINS>0.76</vCOFINS></COFINSAliq></COFINS></imposto></det>"
)
_ZEROS = ("vICMSDeson", "vFCP", "vBCST", "vST", "vFrete", "vSeg", "vDesc", "vII", "vIPI", "vOutro")
_INVOICE = (
    '<nfeProc xmlns="http://www.portalfiscal.inf.br/nfe" versao="4.00"><NFe><infNFe Id="NFe{n:044}" versao="4.00">'
    "<ide><cUF>35</cUF><cNF>{n:08}</cNF><natOp>Venda</natOp><mod>55</mod><serie>1</serie><nNF>{n}</nNF>"
    "<dhEmi>2026-08-{day:02}T22:30:00-03:00</dhEmi><tpNF>1</tpNF><tpAmb>2</tpAmb><verProc>1.10</verProc></ide>"
    f"<emit><CNPJ>01234567000100</CNPJ><xNome>Armazém Inventado</xNome><enderEmit>{_ADDRESS}</enderEmit></emit>"
    f"<dest><CNPJ>{{n:014}}</CNPJ><xNome>Cliente {{n}}</xNome><enderDest>{_ADDRESS}</enderDest></dest>{{items}}"
    f"<total><ICMSTot>{''.join(f'<{name}>0.00</{name}>' for name in _ZEROS)}<vNF>{{total}}</vNF></ICMSTot></total>"
    "<pag>{payments}</pag><infAdic><infCpl>Pedido {n}. Entregar à tarde, no portão 2.</infCpl></infAdic></infNFe>"
    '<Signature xmlns="http://www.w3.org/2000/09/xmldsig#">'
    f"<SignatureValue>{'QUJD' * 86}</SignatureValue><KeyInfo><X509Data><X509Certificate>{'QUJD' * 450}"
    "</X509Certificate></X509Data></KeyInfo></Signature></NFe><protNFe><infProt><chNFe>{n:044}</chNFe>"
    "<nProt>135{n:012}</nProt><cStat>100</cStat></infProt></protNFe></nfeProc>"
)
_CHECK = """SELECT count(*), sum(PROD_VPROD), sum(INFNFE_TOTAL_ICMSTOT_VNF) FILTER (NITEM = 1),
    bool_and(PROD_QCOM = NITEM AND PROD_NCM = '09012100' AND INFNFE_ID = 'NFe' || NFEPROC_PROTNFE_INFPROT_CHNFE
        AND INFNFE_IDE_NNF = NFEPROC_PROTNFE_INFPROT_CHNFE::hugeint AND epoch(INFNFE_IDE_DHEMI) % 86400 = 5400)
    FROM '{parquet}'"""


def _invoices(size: int) -> Iterator[tuple[bytes, list[Decimal]]]:
    """Each with its items' values."""
    n = 0
    while size > 0:
        n += 1
        prices = [Decimal((n * 31 + item * 17) % 90_000 + 1).scaleb(-2) for item in range(n % 12 + 1)]
        values = [price * item for item, price in enumerate(prices, start=1)]
        items = "".join(
            _ITEM.format(item=item, code=(n + item) % 5000, price=price, value=price * item)
            for item, price in enumerate(prices, start=1)
        )
        payments = f"<detPag><tPag>01</tPag><vPag>{values[0]}</vPag></detPag>" * (n % 2 + 1)
        text = _INVOICE.format(n=n, day=n % 28 + 1, items=items, total=sum(values), payments=payments).encode()
        size -= len(text)
        yield text, values


def _write(folder: Path, size: int) -> tuple[int, int, Decimal]:
    """Gives the number of invoices and of items, and the items' sum."""
    (folder / "many").mkdir()
    invoices, items, total = 0, 0, Decimal()
    with (folder / "one.xml").open("wb") as one:
        one.write(f"{_HEAD}<lote>".encode())
        for invoices, (text, values) in enumerate(_invoices(size), start=1):
            one.write(text)
            (folder / "many" / f"{invoices:044}-procNFe.xml").write_bytes(_HEAD.encode() + text)
            items, total = items + len(values), total + sum(values)
        one.write(b"</lote>")
    return invoices, items, total


def run(folder: Path, rows: int, repeats: int) -> None:
    folder = folder.resolve()
    invoices, items, total = _write(folder, size := rows * _BYTES_PER_ROW)
    script = "import sys, duckdb; print(*duckdb.execute(sys.argv[1]).fetchone())"
    lines = []
    for name, path in {"one file": "one.xml", f"{invoices:,} files": "many/*.xml"}.items():
        measures = []
        for _round in range(repeats):
            options = {"Path": str(folder / path), "DataPath": "det"}
            root = folder / "workspace"
            make_workspace(
                root, [{"internalId": "xml", "kind": "ExtractFile", "options": options}], {}, {"load_type": "Total"}
            )
            measures.append(comporta(root, "flow", "run", "flow:1"))
            query = _CHECK.format(parquet=Path(location(root).removeprefix("file://")) / "*.parquet")
            found = measure([sys.executable, "-c", script, f"SET enable_progress_bar = false; {query}"]).output
            require_equal(name, found.strip(), f"{items} {total} {total} True")
            shutil.rmtree(root)
            print(f"  {name}: {measures[-1].seconds:.1f} s", flush=True)
        each = summary(measures)
        speed = size / 1e6 / each.seconds
        lines.append(f"| {name} | {each.seconds:.1f} | {each.cpu_seconds:.1f} | {speed:.0f} | {each.megabytes:.0f} |")
    print(f"\n{size / 1e6:,.0f} MB of NF-e invoices, with {items:,} items; the values were checked.\n")
    print("| | seconds | CPU seconds | MB a second | peak MB |\n|---|--:|--:|--:|--:|", *lines, sep="\n")
