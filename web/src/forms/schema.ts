/** Reading a JSON Schema, with the hints that `nodes/hints.py` puts in it. */
import { parseScalar, scalarText } from "../api/exact";

export type Values = Record<string, unknown>;

export interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  examples?: unknown[];
  enum?: unknown[];
  const?: unknown;
  items?: Schema;
  minItems?: number;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  writeOnly?: boolean;
  $ref?: string;
  $defs?: Record<string, Schema>;
  "x-common"?: boolean;
  "x-editor"?: string;
  "x-columns"?: "source" | "table" | "inputs" | number;
  "x-credential-types"?: string[];
  "x-alias"?: string;
  "x-by-type"?: Record<string, { first: string[]; further: string[] }>;
}

/** With its reference followed, and without the choice of null, which is the same as leaving a key out. */
export function resolved(schema: Schema, root: Schema): Schema {
  const { $ref, ...own } = schema;
  if ($ref) return { ...root.$defs?.[$ref.split("/").at(-1) ?? ""], ...own };
  const { anyOf, oneOf, ...rest } = own;
  const choices = (anyOf ?? oneOf)?.filter((each) => each.type !== "null").map((each) => resolved(each, root));
  if (!choices || own.properties) return own;
  return { ...(choices.length === 1 ? choices[0] : { type: choices.flatMap(typesOf) }), ...rest };
}

/** None, if it takes anything. */
export function typesOf(schema: Schema): string[] {
  return [...new Set([schema.type ?? []].flat())].filter((type) => type !== "null");
}

function inferred(text: string) {
  const value = parseScalar(text, "number") ?? parseScalar(text, "boolean");
  // 007 is a code, not 7.
  return value !== undefined && scalarText(value) === text ? value : text;
}

/** What typed text stands for. What is no number stays text, as a `{VARIABLE}` must. */
export function typed(text: string, schema: Schema, before?: unknown): unknown {
  const types = typesOf(schema);
  if (types.length && !types.includes("string")) return inferred(text);
  if (types.length === 1) return text;
  if (before != null && typeof before !== "string") return inferred(text);
  const wasQuoted = typeof before === "string" && inferred(before) !== before;
  return types.length || wasQuoted ? text : inferred(text);
}

/** The keys of a map's form: those in sight, and those folded away. */
export function keysInOrder(schema: Schema, values: Values): { first: string[]; further: string[] } {
  const properties = schema.properties ?? {};
  const aliases = Object.values(properties).map((each) => each["x-alias"]);
  const keys = Object.keys(properties).filter((key) => !aliases.includes(key));
  if (schema["x-by-type"]) {
    const { first = [], further = [] } = schema["x-by-type"][String(values.Type).toLowerCase()] ?? {};
    return { first: ["Type", ...first], further: further.filter((key) => !first.includes(key)) };
  }
  const needed = [schema, ...(schema.anyOf ?? [])].flatMap((each) => each.required ?? []);
  const first = keys.filter(
    (key) => keys.length === 1 || needed.includes(key) || properties[key]?.["x-common"] || properties[key]?.writeOnly,
  );
  return { first, further: keys.filter((key) => !first.includes(key)) };
}

/** When `Type` changes, the keys that only other types take go. */
export function fitted(schema: Schema, values: Values): Values {
  const { first, further } = keysInOrder(schema, values);
  const stays = (key: string) => first.includes(key) || further.includes(key) || !schema.properties?.[key];
  return Object.fromEntries(Object.entries(values).filter(([key]) => stays(key)));
}
