id: 4
kind: table
lumo: v2
tenantId: 1
---
nome: pedidos
description: Orders.
key_type: unique
key_columns: [PEDIDO_ID]
