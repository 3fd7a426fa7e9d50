id: 3
kind: flow
lumo: v2
tenantId: 1
---
nome: Títulos
# A bill matters by several dates, and some of them move: the window finds it, the key places it.
load_type: Temporal
load_type_column: DATA_EMISSAO
write_mode: upsert
tags: [erp, financeiro]
nodes:
  Processors:
    - internalId: origem
      kind: ExtractDuckDB
      description: Bills issued, due or paid
      x: 0
      y: 0
      options:
        Credential: erp
        SQL: |
          SELECT id AS TITULO_ID, pedido_id, data_emissao, data_vencimento, data_pagamento, valor
          FROM titulos
          WHERE (data_emissao >= '{StartDate}' AND data_emissao <= '{EndDate}')
             OR (data_vencimento >= '{StartDate}' AND data_vencimento <= '{EndDate}')
             OR (data_pagamento >= '{StartDate}' AND data_pagamento <= '{EndDate}')
    - internalId: destino
      kind: InsertDatawarehouse
      description: Updates each bill by its key
      x: 340
      y: 0
      inputs: [origem]
      options:
        TableID: 3
  Connections:
    - {from: origem, to: destino}
