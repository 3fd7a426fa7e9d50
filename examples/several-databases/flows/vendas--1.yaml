id: 1
kind: flow
lumo: v2
tenantId: 1
---
nome: Vendas
load_type: Total
nodes:
  Processors:
    - internalId: lojas
      kind: ExtractStaticCSV
      options:
        Content: |
          credencial;situacao
          centro;aberta
          praia;aberta
          shopping;fechada
    - internalId: abertas
      kind: PythonConfigurator
      inputs: [lojas]
      options:
        Script: |
          variables["BANCOS"] = list(df.loc[df["SITUACAO"] == "aberta", "CREDENCIAL"])
    - internalId: origem
      kind: ExtractDuckDB
      inputs: [abertas]
      options:
        Credential: var-BANCOS
        CredentialColumn: LOJA
        SQL: SELECT id, valor FROM vendas
    - internalId: destino
      kind: InsertDatawarehouse
      inputs: [origem]
      options: {TableID: 1}
  Connections:
    - {from: lojas, to: abertas}
    - {from: abertas, to: origem}
    - {from: origem, to: destino}
