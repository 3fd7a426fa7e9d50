id: 2
kind: schedule
lumo: v2
tenantId: 1
---
nome: Madrugada
# At night, the wider windows, and the sweep that finds deleted orders.
# A server also reconciles these flows by itself, for the changes that no window or cursor sees.
triggers:
  - {type: Day, start_when: "03:00"}
flows:
  - {flow_etl_id: 1, context: Total}
  - {flow_etl_id: 2, context: "Temporal:Days:30"}
  - {flow_etl_id: 3, context: "Temporal:Days:30"}
  - {flow_etl_id: 4, context: KeySweep}
