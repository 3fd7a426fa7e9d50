id: 5
kind: flow
lumo: v2
tenantId: 1
---
nome: Eventos
# A log whose rows never change: read the new ids, and append them.
load_type: Incremental
load_type_column: EVENTO_ID
tags: [erp, auditoria]
nodes:
  Processors:
    - internalId: origem
      kind: ExtractDuckDB
      description: Events after the last one loaded
      x: 0
      y: 0
      options:
        Credential: erp
        SQL: |
          SELECT id AS EVENTO_ID, pedido_id, evento, ocorrido_em
          FROM eventos
          WHERE id > {LastDataPoint}
    - internalId: destino
      kind: InsertDatawarehouse
      description: Appends the new events
      x: 340
      y: 0
      inputs: [origem]
      options:
        TableID: 5
  Connections:
    - {from: origem, to: destino}
