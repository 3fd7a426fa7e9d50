id: 2
kind: credential
lumo: v2
tenantId: 1
---
nome: praia
key: praia
type: duckdb
config:
  database: praia.duckdb
