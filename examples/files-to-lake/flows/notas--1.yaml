id: 1
kind: flow
lumo: v2
tenantId: 1
---
nome: Notas
load_type: Total
nodes:
  Processors:
    - internalId: arquivos
      kind: ExtractStaticCSV
      options: {Path: entrada/*.csv}
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [arquivos]
      options: {TableID: 1, Mode: Datalake, PartitionType: MONTH, PrimaryKeys: [NOTA]}
  Connections:
    - {from: arquivos, to: destino}
