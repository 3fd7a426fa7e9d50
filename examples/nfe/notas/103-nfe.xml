<?xml version="1.0" encoding="UTF-8"?>
<NFe xmlns="http://www.portalfiscal.inf.br/nfe">
  <infNFe Id="NFe35260801234567000100550010000001031000001030" versao="4.00">
    <ide><cUF>35</cUF><mod>55</mod><serie>1</serie><nNF>103</nNF><dhEmi>2026-08-31T22:30:00-03:00</dhEmi><tpAmb>2</tpAmb></ide>
    <emit><CNPJ>01234567000100</CNPJ><xNome>Armazém Inventado Ltda</xNome></emit>
    <dest><CNPJ>11222333000100</CNPJ><xNome>Pão &amp; Prosa Fictícia</xNome></dest>
    <det nItem="1">
      <prod>
        <cProd>0031</cProd><xProd>Açúcar cristal</xProd><NCM>17019900</NCM><CFOP>5102</CFOP>
        <uCom>KG</uCom><qCom>1.000</qCom><vUnCom>4.0000</vUnCom><vProd>4.00</vProd>
      </prod>
      <imposto><ICMS><ICMSSN102><orig>0</orig><CSOSN>102</CSOSN></ICMSSN102></ICMS></imposto>
    </det>
    <total><ICMSTot><vProd>4.00</vProd><vNF>4.00</vNF></ICMSTot></total>
    <pag>
      <detPag><tPag>01</tPag><vPag>4.00</vPag></detPag>
    </pag>
  </infNFe>
</NFe>
