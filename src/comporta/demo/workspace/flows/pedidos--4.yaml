id: 4
kind: flow
lumo: v2
tenantId: 1
---
nome: Pedidos
# Rows that change and say when: read what is beyond the cursor, and update by key.
load_type: Incremental
load_type_column: ATUALIZADO_EM
# A cursor never sees a deleted row. --context KeySweep removes those whose keys this query no longer gives.
key_sweep:
  sql: SELECT id AS PEDIDO_ID FROM pedidos
  credentialId: 1
tags: [erp, comercial]
nodes:
  Processors:
    - internalId: origem
      kind: ExtractDuckDB
      description: Orders changed since the last load
      x: 0
      y: 0
      options:
        Credential: erp
        SQL: |
          SELECT id AS PEDIDO_ID, cliente_id, data_emissao, status, valor_total, atualizado_em
          FROM pedidos
          WHERE atualizado_em > '{LastDataPoint}'
    - internalId: destino
      kind: InsertDatawarehouse
      description: Updates each order by its key
      x: 340
      y: 0
      inputs: [origem]
      options:
        TableID: 4
  Connections:
    - {from: origem, to: destino}
