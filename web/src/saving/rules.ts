/** How each kind of resource is merged. What no rule takes apart is one value, as a key's columns or access rules are. */
import { produce } from "immer";

import type { Bodies, FlowBody, FlowNode, GlobalVariable, ScheduleEntry } from "../api/bodies";
import { same } from "../api/editing";
import { reconcile } from "../editor/canvas/wiring";
import { finder, upstream } from "../graph/links";
import { type Answers, type Clash, type Fields, merge, type Rule, type Sides } from "./merge";
import { SECRET_CONFIG } from "./secrets";

const MAP: Rule = { fields: {} };
const LIST: Rule = { items: {} };
const SET: Rule = { items: { name: String } };
const keysOf = (sides: Sides<Fields>) => Object.keys(Object.assign({}, ...sides));

const NODE: Rule["items"] = {
  name: (node: FlowNode) => node.internalId,
  fields: { options: MAP },
  // Options are written for a kind, and for the columns and the names of the inputs.
  tied: () => [["kind", "inputs", "options"]],
  cosmetic: ["x", "y"],
};

const VARIABLE: Rule["items"] = {
  name: (variable: GlobalVariable) => variable.key,
  fields: { agent_overrides: { items: { name: (override: { tokenId: number }) => override.tokenId } } },
  tied: () => [["value", "agent_overrides", "is_secret", "hosts"]],
};

function differ([was, mine]: Sides<Fields>, of: (body: Fields) => unknown) {
  return !same(of(was), of(mine));
}

const secretsIn = (config: unknown) => SECRET_CONFIG.map((key) => Object(config)[key]);

/** A secret that was typed for one destination must not go unasked to the other person's. */
const CREDENTIAL: Rule = {
  fields: { config: { ...MAP, tied: (sides) => (differ(sides, secretsIn) ? [keysOf(sides)] : []) } },
  tied: (sides) =>
    differ(sides, (body) => [body.password, body.password_env, secretsIn(body.config)])
      ? [["type", "agentId", "config", "password", "password_env"]]
      : [],
};

const RULES: Record<Exclude<keyof Bodies, "flow">, Rule> = {
  table: {
    fields: { columns: { fields: { "*": MAP } }, checks: LIST, deliver: LIST },
    tied: () => [["table_type", "key_type", "key_columns"]],
  },
  schedule: {
    fields: {
      triggers: LIST,
      flows: { items: { name: (entry: ScheduleEntry) => entry.tag ?? `flow:${entry.flow_etl_id}` } },
      sendmail_emails: SET,
      notify: LIST,
    },
    tied: () => [["timezone", "triggers"]],
  },
  credential: CREDENTIAL,
  variables: { fields: { items: { items: VARIABLE } } },
  agent: MAP,
  "dw-desk": MAP,
};

function flowRule(inseparable: string[]): Rule {
  return {
    fields: {
      // The connections are worked out from the nodes' inputs afterwards.
      nodes: { fields: { Processors: { items: NODE, inseparable } }, cosmetic: ["Connections"] },
      development_variables: { items: { name: (variable: GlobalVariable) => variable.key } },
      owners: { items: { name: (owner: { userId: number }) => `user:${owner.userId}` } },
      tags: SET,
      accept_warnings: SET,
    },
    tied: () => [["load_type", "load_type_column", "write_mode", "lookback"]],
  };
}

/** The inputs that lead to no node, or round in a circle, each as its reader and its name. */
function badInputs({ nodes: { Processors: nodes } }: FlowBody) {
  const find = finder(nodes);
  return nodes.flatMap((node) =>
    (node.inputs ?? []).flatMap((name) => {
      const source = find(name);
      const id = source?.internalId ?? name.slice(name.indexOf("|") + 1);
      return !source || upstream(nodes, source).has(node) ? [[node.internalId, id]] : [];
    }),
  );
}

/** Edits that are each sound may break the graph together. The nodes at fault then all come from one person. */
function mergedFlow(sides: Sides<FlowBody>, answers: Answers, inseparable: string[] = []) {
  const { value, clashes } = merge(sides, flowRule(inseparable), answers);
  const body = value as FlowBody;
  const earlier = [sides[1], sides[2]].flatMap(badInputs);
  const faults = badInputs(body).filter((input) => !earlier.some((each) => same(each, input)));
  const wider = [...new Set([...inseparable, ...faults.flat()])].sort();
  if (wider.length > inseparable.length) return mergedFlow(sides, answers, wider);
  return { body: sides.includes(body) ? body : produce(body, reconcile), clashes };
}

/** `body` has both people's changes and, at each clash, the answer's value or else mine. */
export function merged<K extends keyof Bodies>(
  kind: K,
  sides: Sides<Bodies[K]>,
  answers: Answers = {},
): { body: Bodies[K]; clashes: Clash[] } {
  if (kind === "flow") return mergedFlow(sides as Sides<FlowBody>, answers) as ReturnType<typeof merged<K>>;
  const { value, clashes } = merge(sides, RULES[kind as keyof typeof RULES], answers);
  return { body: value as Bodies[K], clashes };
}

/** What a form shows after a save: the stored body, with what was typed since `sent` went. */
export function carriedOver<K extends keyof Bodies>(kind: K, sent: Bodies[K], typed: Bodies[K], stored: Bodies[K]) {
  const sides: Sides<Bodies[K]> = [sent, typed, stored];
  // Nobody is asked here, so a key that was not typed in stays as it was stored.
  const combined = merged(kind, sides).clashes.filter(({ combines }) => combines);
  return merged(kind, sides, Object.fromEntries(combined.map(({ id }) => [id, "both"]))).body;
}
