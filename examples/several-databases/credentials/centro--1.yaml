id: 1
kind: credential
lumo: v2
tenantId: 1
---
nome: centro
key: centro
type: duckdb
config:
  database: centro.duckdb
