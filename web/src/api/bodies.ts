/**
 * The bodies of resources, as users write them: any key but the first few may be absent or null.
 * An edit changes only the keys that it means to, so that unknown ones stay and a pull shows a small diff.
 */
import type { Scalar } from "./exact";

type Loose<Known, Others> = Known & { [Key in keyof Others]?: Others[Key] | null };

export type LoadType = "Total" | "Temporal" | "Incremental";
export type WriteMode = "replace_all" | "replace_window" | "upsert" | "append";

export type FlowNode = Loose<
  { internalId: string; kind: string },
  { description: string; inputs: string[]; options: Record<string, unknown>; x: Scalar; y: Scalar }
>;

export type FlowBody = Loose<
  { nome: string; load_type: LoadType; nodes: { Processors: FlowNode[]; Connections: { from: string; to: string }[] } },
  {
    load_type_column: string;
    write_mode: WriteMode | "";
    lookback: string | number;
    /** YAML may have read a bare `off` as false. */
    reconcile: string | false;
    max_loss: string;
    accept_warnings: string[];
    key_sweep: { sql: string; credentialId?: number };
    tokenId: number;
    development_variables: { key: string; value?: Scalar }[];
    tags: string[];
    table: { id?: number; nome?: string };
    owners: { userId: number }[];
  }
>;

export type Concealment = "blank" | "hash" | "partial";
export type AccessRule = Loose<
  object,
  { users: string[]; groups: string[]; rows: string; conceal: Record<string, Concealment> }
>;

/** It has either a `table` or a `path`. */
export type TableCopy = Loose<
  object,
  { credential: string; table: string; path: string; type: string; agentId: number }
>;

export type TableBody = Loose<
  { nome: string },
  {
    description: string;
    table_type: "table" | "datalake";
    key_type: "unique" | "duplicate";
    key_columns: string[];
    partition_column: string;
    columns: Record<string, { label?: string; description?: string; mask?: string } | null>;
    deskId: number;
    originFlowId: number;
    checks: { not_null?: string[]; unique?: string[]; sql?: string; severity?: "error" | "warning" }[];
    retention: string;
    wall_times: "timestamp_ntz" | "timestamp";
    deletion_vectors: boolean;
    /** Empty, it closes the table to every viewer. Absent, it opens it to all. */
    access: AccessRule[];
    deliver: TableCopy[];
    /** True, or the columns that are kept beside the key. */
    history: boolean | string[];
  }
>;

export type CredentialBody = Loose<
  { nome: string; key: string; type: string },
  {
    agentId: number;
    config: Record<string, unknown>;
    password: string;
    password_env: string;
    max_connections: number;
    retries: number;
  }
>;

export type GlobalVariable = Loose<
  { key: string },
  {
    value: Scalar;
    is_secret: boolean;
    hosts: string[];
    description: string;
    agent_overrides: { tokenId: number; value?: Scalar }[];
  }
>;

export type Trigger = Loose<
  { type: "Day" | "Week" | "Month" | "Hour" | "Minute" | "CDC" | "Cron" },
  {
    period: number;
    start_when: Scalar;
    start_time: string;
    end_time: string;
    expression: string;
    config: Record<string, unknown>;
  }
>;

/** One flow, or those that bear a tag. */
export interface ScheduleEntry {
  flow_etl_id?: number | null;
  tag?: string | null;
  except?: number[] | null;
  context?: string | null;
}

export type ScheduleBody = Loose<
  { nome: string },
  {
    ativo: boolean;
    tokenId: number;
    timezone: string;
    triggers: Trigger[];
    flows: ScheduleEntry[];
    parallel: number;
    sendmail_error: boolean;
    sendmail_success: boolean;
    sendmail_missed: boolean;
    sendmail_emails: string | string[];
    notify: string[];
  }
>;

export interface Bodies {
  flow: FlowBody;
  table: TableBody;
  credential: CredentialBody;
  variables: { items?: GlobalVariable[] | null };
  schedule: ScheduleBody;
  agent: Loose<{ nome: string }, { descricao: string; ativo: boolean }>;
  "dw-desk": Loose<{ nome: string }, { descricao: string }>;
}

export const SINK = "InsertDatawarehouse";

/** The table that a node is bound to. */
export function tableIdOf(node: FlowNode): number | undefined {
  return Number(node.options?.TableID) || undefined;
}

/** The tables that a flow loads. */
export function tableIdsOf(flow: FlowBody): number[] {
  return flow.nodes.Processors.flatMap((node) => (node.kind === SINK && tableIdOf(node)) || []);
}

/** Empty if its rows may repeat. */
export function uniqueKey(table: TableBody): string[] {
  return table.key_type === "unique" ? (table.key_columns ?? []) : [];
}

/** A table's history has the table's id plus this. */
export const HISTORY_IDS = 1e10;

/** The read-only table that holds each state of its keys, if it keeps one. */
export function historyOf(id: number, table: TableBody) {
  return table.history && uniqueKey(table).length ? { id: HISTORY_IDS + id, nome: `${table.nome}_history` } : undefined;
}

/** Of a table, or of its history. */
export function tableName(tables: Map<number, { body: TableBody }>, id: number) {
  const owner = tables.get(id % HISTORY_IDS)?.body;
  return id < HISTORY_IDS ? owner?.nome : owner && historyOf(id, owner)?.nome;
}

/** With its alias resolved. */
export function credentialType({ type }: CredentialBody) {
  return type === "postgres" ? "postgresql" : type;
}
