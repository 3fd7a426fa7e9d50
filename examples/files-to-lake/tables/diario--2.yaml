id: 2
kind: table
lumo: v2
tenantId: 1
---
nome: diario
