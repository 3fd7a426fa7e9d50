id: 2
kind: flow
lumo: v2
tenantId: 1
---
nome: Vendas
# A fact with a date that never changes: each run replaces a window of days.
load_type: Temporal
load_type_column: DATA_EMISSAO
tags: [erp, comercial]
nodes:
  Processors:
    - internalId: itens
      kind: ExtractDuckDB
      description: Items of the orders
      x: 0
      y: 0
      options:
        Credential: erp
        SQL: |
          SELECT pedido_id, produto_id, quantidade, valor_item FROM pedido_itens
    - internalId: pedidos
      kind: ExtractDuckDB
      description: Orders in the window
      x: 0
      y: 160
      options:
        Credential: erp
        SQL: |
          SELECT id AS PEDIDO_ID, cliente_id, data_emissao
          FROM pedidos
          WHERE data_emissao BETWEEN '{StartDate}' AND '{EndDate}'
    - internalId: juntar
      kind: Join
      description: Adds the order's customer and date
      x: 340
      y: 80
      inputs: [itens, pedidos]
      options:
        ChavesPrimario: [PEDIDO_ID]
        ChavesSecundario: [PEDIDO_ID]
        ColunasATrazer: [CLIENTE_ID, DATA_EMISSAO]
        TipoJoin: INNER
    - internalId: destino
      kind: InsertDatawarehouse
      description: Replaces the window's days
      x: 680
      y: 80
      inputs: [juntar]
      options:
        TableID: 2
  Connections:
    - {from: itens, to: juntar}
    - {from: pedidos, to: juntar}
    - {from: juntar, to: destino}
