id: 1
kind: table
lumo: v2
tenantId: 1
---
nome: notas
table_type: datalake
partition_column: DIA
