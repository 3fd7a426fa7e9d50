id: 1
kind: flow
lumo: v2
tenantId: 1
---
nome: Clientes
# A small register with no date to go by: read it all, replace it all.
load_type: Total
tags: [erp, cadastro]
nodes:
  Processors:
    - internalId: origem
      kind: ExtractDuckDB
      description: Every customer in the ERP
      x: 0
      y: 0
      options:
        Credential: erp
        SQL: |
          SELECT id AS CLIENTE_ID, nome, cidade, uf FROM clientes
    - internalId: destino
      kind: InsertDatawarehouse
      description: Replaces the table
      x: 340
      y: 0
      inputs: [origem]
      options:
        TableID: 1
  Connections:
    - {from: origem, to: destino}
