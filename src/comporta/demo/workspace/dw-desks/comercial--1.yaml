id: 1
kind: dw-desk
lumo: v2
tenantId: 1
---
nome: Comercial
descricao: Customers, orders and sales.
