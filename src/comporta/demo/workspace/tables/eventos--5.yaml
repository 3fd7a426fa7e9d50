id: 5
kind: table
lumo: v2
tenantId: 1
---
nome: eventos
description: What happened to each order.
key_type: duplicate
