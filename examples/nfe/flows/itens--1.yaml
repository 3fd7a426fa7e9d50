id: 1
kind: flow
lumo: v2
tenantId: 1
---
nome: Itens das notas
load_type: Total
nodes:
  Processors:
    - internalId: itens
      kind: ExtractFile
      options:
        Path: notas/*.xml
        DataPath: det
        Skip: [procEventoNFe]
    - internalId: eventos
      kind: ExtractFile
      options:
        Path: notas/*.xml
        DataPath: retEvento/infEvento
        Skip: [nfeProc, NFe]
        # So that the columns exist in a month without events.
        Types: {CHNFE: text, TPEVENTO: text, CSTAT: text}
    - internalId: validos
      kind: SQLProcessor
      inputs: [itens, eventos]
      options:
        SQL: |
          SELECT right(INFNFE_ID, 44) AS CHAVE, NITEM AS ITEM, INFNFE_IDE_NNF AS NOTA, INFNFE_IDE_DHEMI::date AS DIA,
            INFNFE_DEST_XNOME AS CLIENTE, PROD_CPROD AS CODIGO, PROD_XPROD AS PRODUTO, PROD_NCM AS NCM,
            PROD_QCOM AS QUANTIDADE, PROD_VPROD AS VALOR, INFNFE_TOTAL_ICMSTOT_VNF AS TOTAL_DA_NOTA
          FROM itens
          ANTI JOIN (FROM eventos WHERE TPEVENTO IN ('110111', '110112') AND CSTAT IN ('135', '136', '155')) AS canceladas
            ON canceladas.CHNFE = right(INFNFE_ID, 44)
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [validos]
      options: {TableID: 1}
  Connections:
    - {from: itens, to: validos}
    - {from: eventos, to: validos}
    - {from: validos, to: destino}
