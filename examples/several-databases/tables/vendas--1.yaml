id: 1
kind: table
lumo: v2
tenantId: 1
---
nome: vendas
key_type: unique
# Each shop numbers its own sales.
key_columns: [LOJA, ID]
