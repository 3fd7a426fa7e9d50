<?xml version="1.0" encoding="UTF-8"?>
<nfeProc xmlns="http://www.portalfiscal.inf.br/nfe" versao="4.00">
<NFe>
  <infNFe Id="NFe35260801234567000100550010000001021000001020" versao="4.00">
    <ide><cUF>35</cUF><mod>55</mod><serie>1</serie><nNF>102</nNF><dhEmi>2026-08-04T14:00:00-03:00</dhEmi><tpAmb>2</tpAmb></ide>
    <emit><CNPJ>01234567000100</CNPJ><xNome>Armazém Inventado Ltda</xNome></emit>
    <dest><CNPJ>11222333000100</CNPJ><xNome>Pão &amp; Prosa Fictícia</xNome></dest>
    <det nItem="1">
      <prod>
        <cProd>0007</cProd><xProd>Café torrado 500 g</xProd><NCM>09012100</NCM><CFOP>5102</CFOP>
        <uCom>UN</uCom><qCom>1.0000</qCom><vUnCom>18.5000</vUnCom><vProd>18.50</vProd>
      </prod>
      <imposto><ICMS><ICMSSN102><orig>0</orig><CSOSN>102</CSOSN></ICMSSN102></ICMS></imposto>
    </det>
    <total><ICMSTot><vProd>18.50</vProd><vNF>18.50</vNF></ICMSTot></total>
    <pag>
      <detPag><tPag>17</tPag><vPag>18.50</vPag></detPag>
    </pag>
  </infNFe>
</NFe>
<protNFe versao="4.00">
  <infProt><chNFe>35260801234567000100550010000001021000001020</chNFe><dhRecbto>2026-08-04T14:00:03-03:00</dhRecbto><nProt>135260000000102</nProt><cStat>100</cStat></infProt>
</protNFe>
</nfeProc>
