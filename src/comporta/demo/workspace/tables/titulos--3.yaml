id: 3
kind: table
lumo: v2
tenantId: 1
---
nome: titulos
description: Bills.
key_type: unique
key_columns: [TITULO_ID]
