id: 1
kind: table
lumo: v2
tenantId: 1
---
nome: itens
key_type: unique
key_columns: [CHAVE, ITEM]
