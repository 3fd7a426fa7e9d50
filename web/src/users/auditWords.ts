/** The audit log's codes, in the page's language. */
import { t } from "../i18n";
import { count } from "../ui/format";
import { ROLE_NAMES } from "./calls";

/** Those that are not here only read, and are logged when they are refused. */
export const OPERATIONS: Record<string, string> = {
  add_tenant: t("Creation of the tenant"),
  add_user: t("Creation of a user"),
  approve_resource: t("Approval"),
  back_up: t("Backup"),
  cancel_firing: t("Stop of a firing"),
  cancel_runs: t("Cancellation of runs"),
  change_password: t("Change of one's own password"),
  check_credential: t("Check of a source's server"),
  clone_flow: t("Cloning of a flow"),
  create_resource: t("Creation of a resource"),
  deliver_table: t("Delivery to a table's copies"),
  deploy_resources: t("Deploy"),
  discover_tables: t("Creation of flows from a source"),
  erase_rows: t("Erasure of rows"),
  export_table: t("Export of a table"),
  finish_backfill: t("End of a backfill"),
  fire_schedule: t("Firing of a schedule"),
  get_file: t("Download of a file"),
  inspect_credential: t("Test or listing of a source"),
  issue_agent_token: t("Issue of an agent's token"),
  issue_token: t("Issue of an API token"),
  lift_erasure: t("Lifting of an erasure"),
  list_audit: t("Read of the audit log"),
  list_erasures: t("Read of the erasures"),
  log_in: t("Login"),
  log_out: t("Logout"),
  maintain_table: t("Compaction of a table"),
  pause_schedule: t("Pause of a schedule"),
  plan_backfill: t("Plan of a backfill"),
  plan_deploy: t("Plan of a deploy"),
  preview_node: t("Preview of a node"),
  preview_retention: t("Preview of a clean-up"),
  preview_table: t("Preview of a table"),
  propose_loads: t("Discovery of a source's tables"),
  publish_flow: t("Publication of a flow"),
  put_file: t("Upload of a file"),
  query_credential: t("Query on a source"),
  query_tables: t("SQL query"),
  read_query: t("Read of a query's rows"),
  read_table: t("Read of a whole table"),
  remove_file: t("Removal of a file"),
  remove_resource: t("Removal of a resource"),
  remove_user: t("Removal of a user"),
  restore_flow: t("Restoring of a flow's version"),
  resume_schedule: t("Resuming of a schedule"),
  revoke_agent_token: t("Revocation of an agent's token"),
  revoke_token: t("Revocation of an API token"),
  save_resources: t("Change of resources"),
  send_test_alert: t("Test of an alert"),
  set_retention: t("Change of the retentions"),
  set_tenant: t("Change of the tenant's settings"),
  set_up: t("Creation of the first admin"),
  set_user_groups: t("Change of a user's groups"),
  set_user_password: t("Change of a user's password"),
  set_user_role: t("Change of a user's role"),
  show_retention: t("Read of the retentions"),
  sql_log_in: t("Login at the SQL endpoint"),
  sql_query: t("Queries at the SQL endpoint"),
  start_batch: t("Run of several flows"),
  start_run: t("Start of a run"),
  switch_sql_endpoint: t("Switch of the SQL endpoint"),
  test_sweep: t("Test of a key query"),
  truncate_table: t("Emptying of a table"),
  try_checks: t("Trial of a table's checks"),
  try_credential: t("Test of a credential, without saving it"),
  turned_away: t("Requests without access"),
  verify_copies: t("Comparison of a table's copies"),
};

/** Any other is the SQLSTATE of a query at the SQL endpoint. */
export const OUTCOMES: Record<string, string> = {
  done: t("Succeeded"),
  started: t("Not ended"),
  "signed-out": t("Not logged in"),
  "not-allowed": t("Not allowed"),
  throttled: t("Too many tries"),
  usage: t("Bad request"),
  "not-found": t("Not found"),
  conflict: t("Conflict"),
  refused: t("Refused"),
  dependents: t("In use"),
  cancelled: t("Cancelled"),
  invalid: t("Not valid"),
  data: t("Error in the data"),
  source: t("Error at the source"),
  unreachable: t("Out of reach"),
  unexpected: t("Unexpected error"),
  failed: t("Failed"),
};

const ALONE: Record<string, string> = {
  approved: t("allowed by an admin"),
  "dry-run": t("only a dry run"),
  variables: t("Global variables"),
};

const times = (n: string) => (n === "1" ? t("once") : t("{{n}} times", { n: count(Number(n)) }));
const period = (text: string) => (text === "forever" ? t("for ever") : text.replace(/d$/, " d"));
const periods = (text: string) => text.split("->").map(period).join(" → ");

const SUBJECTS: Record<string, (name: string) => string> = {
  flow: (name) => t("the flow {{name}}", { name }),
  table: (name) => t("the table {{name}}", { name }),
  credential: (name) => t("the credential {{name}}", { name }),
  schedule: (name) => t("the schedule {{name}}", { name }),
  agent: (name) => t("the agent {{name}}", { name }),
  "dw-desk": (name) => t("the desk {{name}}", { name }),
  variables: () => t("Global variables"),
  user: (name) => t("the user {{name}}", { name }),
  name: (name) => t("named {{name}}", { name }),
  role: (name) => t("the role {{name}}", { name: ROLE_NAMES[name as keyof typeof ROLE_NAMES] ?? name }),
  group: (name) => t("the group {{name}}", { name }),
  as: (name) => t("viewed as {{name}}", { name }),
  token: (name) => t("the token {{name}}", { name }),
  tenant: (name) => t("the tenant {{name}}", { name }),
  file: (name) => t("the file {{name}}", { name }),
  copy: (name) => t("the copy {{name}}", { name }),
  column: (name) => t("by the column {{name}}", { name }),
  script: (name) => t("the script of {{name}}", { name }),
  odbc: (name) => t("the ODBC connection {{name}}", { name }),
  alert: (name) => t("the alert URL {{name}}", { name }),
  value: (name) => t("the value of {{name}}", { name }),
  accept: (name) => t("accepting {{name}}", { name }),
  run: (id) => t("run {{id}}", { id }),
  firing: (id) => t("firing {{id}}", { id }),
  erasure: (id) => t("erasure {{id}}", { id }),
  version: (id) => t("version {{id}}", { id }),
  count: times,
  unlisted: (n) => t("{{n}} without their SQL", { n: count(Number(n)) }),
  runs: (text) => `${t("Runs")}: ${periods(text)}`,
  logs: (text) => `${t("Log")}: ${periods(text)}`,
  versions: (text) => `${t("Versions")}: ${periods(text)}`,
  audit: (text) => `${t("Audit log")}: ${periods(text)}`,
  tried: (name) => OPERATIONS[name] ?? t("Other request"),
};

/** What a deploy did to the resource that follows. */
const STEPS: Record<string, (what: string) => string> = {
  create: (what) => t("created {{what}}", { what }),
  update: (what) => t("changed {{what}}", { what }),
  restore: (what) => t("brought back {{what}}", { what }),
  remove: (what) => t("removed {{what}}", { what }),
  overwrite: (what) => t("overwrote {{what}}", { what }),
};

/** `names` has those of the resources and users that still exist, by subject. */
export function subjectText(subject: string, names: Map<string, string>): string {
  const [, kind = "", value = ""] = /^([a-z-]+):(.*)$/s.exec(subject) ?? [];
  if (Object.hasOwn(ALONE, subject)) return ALONE[subject] ?? subject;
  return STEPS[kind]?.(subjectText(value, names)) ?? SUBJECTS[kind]?.(names.get(subject) ?? value) ?? subject;
}
