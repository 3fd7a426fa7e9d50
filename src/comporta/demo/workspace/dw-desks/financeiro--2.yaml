id: 2
kind: dw-desk
lumo: v2
tenantId: 1
---
nome: Financeiro
descricao: Bills to receive.
