id: 2
kind: flow
lumo: v2
tenantId: 1
---
# Run it for whole months, as with --context Temporal:Month:8-2026.
nome: Mensal
load_type: Temporal
load_type_column: MES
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
          df["MES"] = df["DIA"].dt.to_period("M").dt.start_time
          df = df.groupby(["MES", "LOJA"])[["VALOR"]].sum()
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [somas]
      options: {TableID: 2}
  Connections:
    - {from: notas, to: somas}
    - {from: somas, to: destino}
