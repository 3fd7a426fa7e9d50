<?xml version="1.0" encoding="UTF-8"?>
<procEventoNFe xmlns="http://www.portalfiscal.inf.br/nfe" versao="1.00">
  <evento versao="1.00">
    <infEvento Id="ID1101113526080123456700010055001000000102100000102001">
      <chNFe>35260801234567000100550010000001021000001020</chNFe><dhEvento>2026-08-04T15:10:00-03:00</dhEvento><tpEvento>110111</tpEvento>
      <detEvento versao="1.00"><descEvento>Cancelamento</descEvento><xJust>O cliente desistiu da compra</xJust></detEvento>
    </infEvento>
  </evento>
  <retEvento versao="1.00">
    <infEvento><cStat>135</cStat><chNFe>35260801234567000100550010000001021000001020</chNFe><tpEvento>110111</tpEvento></infEvento>
  </retEvento>
</procEventoNFe>
