/** A clash, in words. */
import { isMap } from "../api/editing";
import { isScalar, scalarText } from "../api/exact";
import { queries } from "../api/queries";
import { t } from "../i18n";
import { unnamed } from "../ui/remedies";
import type { Clash } from "./merge";

const LABELS = new Map(
  Object.entries({
    nome: t("Name"),
    description: t("Description"),
    descricao: t("Description"),
    ativo: t("Active"),
    tokenId: t("Agent"),
    agentId: t("Agent"),
    deskId: t("Desk"),
    tags: t("Tags"),
    owners: t("Owners"),
    nodes: t("Nodes"),
    inputs: t("Inputs"),
    load_type: t("Load type"),
    load_type_column: t("Column"),
    write_mode: t("Write mode"),
    development_variables: t("Variables"),
    items: t("Variables"),
    value: t("Value"),
    is_secret: t("Secret"),
    hosts: t("Hosts"),
    agent_overrides: t("Values by agent"),
    key_type: t("Key type"),
    key_columns: t("Key columns"),
    columns: t("Columns"),
    label: t("Label"),
    checks: t("Checks"),
    access: t("Access"),
    deliver: t("Copies"),
    timezone: t("Time zone"),
    triggers: t("Triggers"),
    type: t("Type"),
    start_when: t("Time of day"),
    context: t("Context"),
    parallel: t("Flows at a time"),
    flows: t("Flows"),
    flow_etl_id: t("Flow"),
    key: t("Key"),
    config: t("Connection"),
    password: t("Password"),
    options: t("Options"),
  }),
);
/** What follows these is a name that a user gave. */
const NAMING = ["Processors", "columns", "items", "development_variables", "flows", "tags"];
const KINDS = new Map(Object.entries({ tokenId: "agent", agentId: "agent", deskId: "dw-desk", flow_etl_id: "flow" }));

function nameOf(kind: string | undefined, id: unknown) {
  const all = queries.getQueryData<{ id: number; body: { nome?: string } }[]>(["resources", kind]);
  return all?.find((each) => each.id === Number(id))?.body.nome;
}

export function labelOf(key: string, parent = "") {
  if (key.startsWith("flow:")) return nameOf("flow", key.slice(5)) ?? unnamed(["flow", Number(key.slice(5))]);
  return NAMING.includes(parent) ? key : (LABELS.get(key) ?? key);
}

function labelsOf(path: string[], parent?: string) {
  return path.flatMap((key, at) => (key === "Processors" ? [] : labelOf(key, path[at - 1] ?? parent)));
}

export function titleOf({ path, keys, isOrder }: Clash) {
  const last = isOrder ? t("Order") : keys?.map((key) => labelOf(key, path.at(-1))).join(", ");
  return [...labelsOf(path), ...(last ? [last] : [])].join(" › ");
}

function linesOf(value: unknown, path: string[], from: number): string[] {
  const key = path.at(-1) ?? "";
  const plain = Array.isArray(value) ? value.every(isScalar) : !isMap(value) || !Object.keys(value).length;
  if (!plain)
    return Object.entries(value as object).flatMap(([part, each]) => {
      // A node's place on the canvas.
      if (each === undefined ? path.length > from : ["x", "y"].includes(part) && path.at(-2) === "Processors")
        return [];
      return linesOf(each, [...path, Array.isArray(value) ? `#${Number(part) + 1}` : part], from);
    });
  const text = Array.isArray(value)
    ? value.map((each) => labelOf(scalarText(each), "tags")).join(", ")
    : typeof value === "boolean"
      ? (value && t("Yes")) || t("No")
      : (nameOf(KINDS.get(key), value) ?? (isMap(value) ? "" : scalarText(value)));
  return [[labelsOf(path.slice(from), path[from - 1]).join(" › "), text || t("(none)")].filter(Boolean).join(": ")];
}

/** Each person's value. Of a map, only the lines that differ. */
export function valuesOf({ path, mine, theirs }: Clash) {
  const [own = [], other = []] = [mine, theirs].map((value) => linesOf(value, path, path.length));
  const shown = (lines: string[], others: string[]) =>
    (isMap(mine) ? lines.filter((line) => !others.includes(line)) : lines).join("\n") || t("(none)");
  return { mine: shown(own, other), theirs: shown(other, own) };
}
