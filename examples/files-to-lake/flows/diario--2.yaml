id: 2
kind: flow
lumo: v2
tenantId: 1
---
# A window is made of whole days, so any window gives whole sums.
nome: Diário
load_type: Temporal
load_type_column: DIA
nodes:
  Processors:
    - internalId: notas
      kind: ExtractLakehouse
      options:
        TableID: 1
        Columns: [DIA, LOJA, VALOR]
        Filter: {column: DIA, op: between, value: [{var: StartDate}, {var: EndDate}]}
    - internalId: somas
      kind: PythonProcessor
      inputs: [notas]
      options:
        Script: |
          df = df.groupby(["DIA", "LOJA"])[["VALOR"]].sum()
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [somas]
      options: {TableID: 2}
  Connections:
    - {from: notas, to: somas}
    - {from: somas, to: destino}
