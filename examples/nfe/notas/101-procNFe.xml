<?xml version="1.0" encoding="UTF-8"?>
<nfeProc xmlns="http://www.portalfiscal.inf.br/nfe" versao="4.00">
<NFe>
  <infNFe Id="NFe35260801234567000100550010000001011000001010" versao="4.00">
    <ide><cUF>35</cUF><mod>55</mod><serie>1</serie><nNF>101</nNF><dhEmi>2026-08-03T09:15:00-03:00</dhEmi><tpAmb>2</tpAmb></ide>
    <emit><CNPJ>01234567000100</CNPJ><xNome>Armazém Inventado Ltda</xNome></emit>
    <dest><CNPJ>09876543000100</CNPJ><xNome>Padaria Faz de Conta</xNome></dest>
    <det nItem="1">
      <prod>
        <cProd>0007</cProd><xProd>Café torrado 500 g</xProd><NCM>09012100</NCM><CFOP>5102</CFOP>
        <uCom>UN</uCom><qCom>2.0000</qCom><vUnCom>18.5000</vUnCom><vProd>37.00</vProd>
      </prod>
      <imposto><ICMS><ICMSSN102><orig>0</orig><CSOSN>102</CSOSN></ICMSSN102></ICMS></imposto>
    </det>
    <det nItem="2">
      <prod>
        <cProd>0031</cProd><xProd>Açúcar cristal</xProd><NCM>17019900</NCM><CFOP>5102</CFOP>
        <uCom>KG</uCom><qCom>10.5000</qCom><vUnCom>4.0000</vUnCom><vProd>42.00</vProd>
      </prod>
      <imposto><ICMS><ICMSSN102><orig>0</orig><CSOSN>102</CSOSN></ICMSSN102></ICMS></imposto>
    </det>
    <total><ICMSTot><vProd>79.00</vProd><vNF>79.00</vNF></ICMSTot></total>
    <pag>
      <detPag><tPag>01</tPag><vPag>29.00</vPag></detPag>
      <detPag><tPag>17</tPag><vPag>50.00</vPag></detPag>
    </pag>
  </infNFe>
</NFe>
<protNFe versao="4.00">
  <infProt><chNFe>35260801234567000100550010000001011000001010</chNFe><dhRecbto>2026-08-03T09:15:04-03:00</dhRecbto><nProt>135260000000101</nProt><cStat>100</cStat></infProt>
</protNFe>
</nfeProc>
