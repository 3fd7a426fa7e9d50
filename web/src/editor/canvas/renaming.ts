/** Carries a node's new name into the code that reads it. */
import type { FlowNode } from "../../api/bodies";

const TOKEN =
  /--[^\n]*|\/\*[^]*?\*\/|(\$\w*\$)[^]*?\1|[eE]'(?:[^'\\]|\\[^]|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|\{\w+(?::[^\s{}][^{}\n]*)?\}|[\p{L}\p{N}_$]+|\S/gu;
const words = (text: string) => new Set(text.split(" "));
const QUERIES = words("select from with pivot unpivot table summarize describe");
const AFTER_TABLES = words("select where group having window qualify order limit offset union except intersect set");
const JOINS = words("join inner left right full cross natural semi anti asof positional on using pivot unpivot");
const RESERVED = words(
  "all analyse analyze and any array as asc at both by case cast check collate column constraint create default desc " +
    "distinct do else end false fetch for foreign glob ilike in into is lambda lateral leading like not null only or " +
    "outer primary references returning show similar some tablesample then to trailing true unique unpack values when",
);

interface Token {
  start: number;
  text: string;
  /** In lower case, with its quotes. */
  key: string;
  /** In lower case, without them. */
  name: string;
}

function tokensOf(sql: string): Token[] {
  return [...sql.matchAll(TOKEN)]
    .filter(([text]) => !/^(--|\/\*)/.test(text))
    .map(({ 0: text, index }) => {
      const key = text.toLowerCase();
      return { start: index, text, key, name: key.startsWith('"') ? key.slice(1, -1).replaceAll('""', '"') : key };
    });
}

/** The places of the tokens that stand for a table. */
function tablePlaces(tokens: Token[]) {
  const around = [{ query: true, lists: false }];
  const places: number[] = [];
  let wanted = false;
  tokens.forEach(({ key }, at) => {
    const inside = around.at(-1) ?? { query: true, lists: false };
    const [before = "(", after = ""] = [tokens[at - 1]?.key, tokens[at + 1]?.key];
    const isTable = wanted;
    wanted = false;
    if ("([{".includes(key)) {
      wanted = isTable && !QUERIES.has(after);
      around.push({ query: QUERIES.has(after), lists: wanted });
    } else if (")]}".includes(key)) around.splice(Math.max(1, around.length - 1));
    else if (key === "from" && inside.query && before !== "distinct") wanted = inside.lists = true;
    else if (key === "join" || (key === "," && inside.lists)) wanted = true;
    else if (AFTER_TABLES.has(key) || key === ";") inside.lists = false;
    else if (QUERIES.has(key) && key !== "with" && "();".includes(before)) wanted = after !== "(";
    else if (isTable && (key === ":" || after === ":")) wanted = true;
    else if (isTable && after !== "(" && after !== ".") places.push(at);
  });
  return places;
}

function spelled(name: string) {
  const isKeyword = [QUERIES, AFTER_TABLES, JOINS, RESERVED].some((each) => each.has(name.toLowerCase()));
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !isKeyword ? name : `"${name.replaceAll('"', '""')}"`;
}

/** Columns, texts and comments of that name stay. Gives nothing if either name has another meaning in the query. */
export function renamedInSql(sql: string, old: string, name: string): string | undefined {
  const tokens = tokensOf(sql);
  const key = (at: number) => tokens[at]?.key ?? ";";
  const called = (wanted: string) => tokens.flatMap((each, at) => (each.name === wanted.toLowerCase() ? at : []));
  const tables = tablePlaces(tokens);
  const own = called(old).filter((at) => tables.includes(at));
  if (!own.length) return sql;
  const aliasOf = (at: number) => {
    if (key(at - 1) === ":") return at - 2;
    const next = key(at + 1) === "as" ? at + 2 : at + 1;
    return /^["\p{L}_]/u.test(key(next)) && !AFTER_TABLES.has(key(next)) && !JOINS.has(key(next)) ? next : undefined;
  };
  const aliases = tables.map(aliasOf);
  const isDefined = (at: number) =>
    ["with", "recursive", ",", "table", "view"].includes(key(at - 1)) &&
    (key(at + 1) === "(" || (key(at + 1) === "as" && ["(", "materialized", "not", "select"].includes(key(at + 2))));
  const isTaken = (at: number) => tables.includes(at) || aliases.includes(at) || isDefined(at);
  const bare = own.some((at) => aliasOf(at) === undefined);
  if (called(old).some((at) => isDefined(at) || (bare && aliases.includes(at)))) return undefined;
  if (old.toLowerCase() !== name.toLowerCase() && called(name).some(isTaken)) return undefined;
  const changed = called(old).filter((at) => own.includes(at) || (bare && key(at + 1) === "." && key(at - 1) !== "."));
  return tokens.reduceRight(
    (text, each, at) =>
      changed.includes(at)
        ? text.slice(0, each.start) + spelled(name) + text.slice(each.start + each.text.length)
        : text,
    sql,
  );
}

/** `inputs["old"]` and `inputs.get("old")`. It is `unsure` if the name is also quoted elsewhere, where it may be a key. */
export function renamedInScript(script: string, old: string, name: string) {
  const next = script.replace(
    /(\binputs(?:\[|\.get\()\s*)(["'])(.*?)\2/g,
    (whole, start: string, quote: string, key: string) =>
      key === old ? start + quote + name.replace(/["'\\]/g, "\\$&") + quote : whole,
  );
  return { next, unsure: /\binputs\b/.test(next) && [`"${old}"`, `'${old}'`].some((each) => next.includes(each)) };
}

/** Changes the code of a node that has `old` for an input. Tells whether it may still need the old name. */
export function carryName({ kind, options }: FlowNode, old: string, name: string) {
  let unsure = false;
  for (const key of kind === "SQLProcessor" ? ["SQL"] : ["Script", "Code"]) {
    const code = options?.[key];
    if (!options || typeof code !== "string") continue;
    const done = key === "SQL" ? { next: renamedInSql(code, old, name) } : renamedInScript(code, old, name);
    unsure ||= done.next === undefined || ("unsure" in done && done.unsure);
    options[key] = done.next ?? code;
  }
  return unsure;
}
