id: 1
kind: table
lumo: v2
tenantId: 1
---
nome: clientes
description: Customers.
key_type: duplicate
