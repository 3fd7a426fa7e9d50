id: 1
kind: schedule
lumo: v2
tenantId: 1
---
nome: Expediente
# Through the working day, only what changed.
triggers:
  - {type: Hour, period: 1, start_when: "2026-01-01T00:00:00Z", start_time: "06:00", end_time: "22:00"}
flows:
  - {flow_etl_id: 4, context: Incremental}
  - {flow_etl_id: 5, context: Incremental}
  - {flow_etl_id: 2, context: "Temporal:Days:7"}
