id: 2
kind: table
lumo: v2
tenantId: 1
---
nome: vendas
description: Order items, with their order's customer and date.
key_type: duplicate
