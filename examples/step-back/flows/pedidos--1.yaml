id: 1
kind: flow
lumo: v2
tenantId: 1
---
nome: Pedidos
load_type: Incremental
load_type_column: ALTERADO_EM
nodes:
  Processors:
    - internalId: recuo
      kind: PythonConfigurator
      description: This ERP edits the open month's orders without a new time, so that month is read again.
      options:
        Script: |
          variables["LastDataPoint"] = LastDataPoint.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    - internalId: origem
      kind: ExtractDuckDB
      options:
        Credential: erp
        SQL: SELECT * FROM pedidos WHERE alterado_em >= '{LastDataPoint}'
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [origem]
      options: {TableID: 1}
  Connections:
    - {from: origem, to: destino}
