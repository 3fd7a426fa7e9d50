/** What a code editor offers: variables, tables and columns. */
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";

import type { Api } from "../api/client";
import { t } from "../i18n";

export type Language = "sql" | "python" | "csharp";

export interface KnownTable {
  schemaName?: string;
  name: string;
  columns: { name: string; type: string }[];
}

export interface Vocabulary {
  variables: Api["VariableInReach"][];
  tables: KnownTable[];
  /** The type of credential whose SQL this is. */
  database?: string;
}

export const ORIGINS = {
  system: t("system variable"),
  tenant: t("global variable"),
  flow: t("flow variable"),
  configurator: t("set by a Configurator"),
};
const WORD = /[\p{L}\p{N}_]*/u;
const WHOLE_WORD = /^[\p{L}\p{N}_]*$/u;

export function completions(
  context: CompletionContext,
  language: Language,
  words: Vocabulary,
): CompletionResult | null {
  const from = context.matchBefore(WORD)?.from ?? context.pos;
  const before = context.state.sliceDoc(Math.max(0, from - 200), from);
  const offer = (options: Completion[]) => ({ from, options, validFor: WHOLE_WORD });
  const variables = (end: string) =>
    words.variables.map(({ name, origin }) => ({
      label: name,
      apply: name + end,
      detail: ORIGINS[origin],
      type: "variable",
    }));
  if (language === "sql" && before.endsWith("{")) {
    const closed = /^[\p{L}\p{N}_]*[}:]/u.test(context.state.sliceDoc(context.pos, context.pos + 80));
    return offer(variables(closed ? "" : "}").map((each) => ({ ...each, boost: 50 })));
  }
  if (language !== "sql" && /inputs\[["']$/.test(before))
    return offer(words.tables.map(({ name }) => ({ label: name, type: "class" })));
  if (language !== "sql" && /[[(,=]\s*["']$/.test(before)) return offer(columnsOf(words.tables, (name) => name));
  if (from === context.pos && !context.explicit && !(language === "sql" && before.endsWith("."))) return null;
  if (language !== "sql") return before.endsWith(".") ? null : offer(variables(""));
  return offer(sqlNames(context.state.doc.toString(), before, words));
}

function columnsOf(tables: KnownTable[], spell: (name: string) => string): Completion[] {
  const types = new Map(tables.flatMap(({ columns }) => columns.map(({ name, type }) => [name, type] as const)));
  return [...types].map(([label, detail]) => ({ label, detail, apply: spell(label), type: "property", boost: 20 }));
}

function sqlNames(text: string, before: string, { tables, database }: Vocabulary): Completion[] {
  function spell(name: string) {
    const plain = database === "postgresql" ? /^[a-z_][a-z\d_]*$/ : /^[a-z_]\w*$/i;
    const quote = database === "mysql" || database === "bigquery" ? "`" : '"';
    return plain.test(name) || before.endsWith(quote) ? name : quote + name.replaceAll(quote, quote + quote) + quote;
  }
  const tokens = (text.toLowerCase().match(/[\p{L}\p{N}_$]+/gu) ?? []).filter((token) => token !== "as");
  const named = tables.filter(({ name }) => tokens.includes(name.toLowerCase()));
  const owner = /([\p{L}\p{N}_$]+)["`\]]?\.["`]?$/u.exec(before)?.[1]?.toLowerCase();
  const table = ({ name, schemaName }: KnownTable, whole: boolean) => ({
    label: name,
    detail: schemaName,
    apply: (whole && schemaName ? `${spell(schemaName)}.` : "") + spell(name),
    type: "class",
    boost: 10,
  });
  if (!owner) return [...columnsOf(database ? named : tables, spell), ...tables.map((each) => table(each, true))];
  const inSchema = tables.filter(({ schemaName }) => schemaName?.toLowerCase() === owner);
  if (inSchema.length) return inSchema.map((each) => table(each, false));
  // An alias follows its table's name.
  const meant = [owner, ...tokens.filter((_token, place) => tokens[place + 1] === owner)];
  const owners = named.filter(({ name }) => meant.includes(name.toLowerCase()));
  return columnsOf(owners.length ? owners : named, spell);
}
