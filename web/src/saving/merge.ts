/** Puts two people's edits of one value together. A rule says what its parts are; with none, it is one part. */
import { isMap, same } from "../api/editing";
import { type Named, namedLists, ordered } from "./lists";

export type Fields = Record<string, unknown>;
/** What both began from, and what each made of it. */
export type Sides<T = unknown> = [was: T, mine: T, theirs: T];
export type Answer = "mine" | "theirs" | "both";
export type Answers = Record<string, Answer>;

export interface Rule {
  /** It is a map, merged key by key. `*` stands for the keys that are not listed. */
  fields?: Record<string, Rule>;
  /** It is a list, merged item by item. Items without names are told by their content. */
  items?: Rule & { name?: (item: never) => unknown };
  /** Keys that only make sense together, so that a change by each person is asked about. */
  tied?: (sides: Sides<Fields>) => string[][];
  /** Keys or items that must all come from one person. */
  inseparable?: string[];
  /** Keys that are never worth a question. */
  cosmetic?: string[];
}

export interface Clash {
  id: string;
  path: string[];
  /** The keys or items in question, if it is about several. The values are then maps of those. */
  keys?: string[];
  isOrder?: boolean;
  mine: unknown;
  theirs: unknown;
  /** They changed different keys, so both changes can be kept. */
  combines?: boolean;
}

/** Where a clash has no answer, the value is mine. */
export function merge(sides: Sides, rule: Rule, answers: Answers) {
  const clashes: Clash[] = [];

  function ask(about: Omit<Clash, "id">): Answer {
    const id = JSON.stringify([about.path, about.keys, about.isOrder]);
    clashes.push({ id, ...about });
    return answers[id] ?? "mine";
  }

  function whole([was, mine, theirs]: Sides, path: string[], isOrder?: boolean) {
    if (same(was, mine)) return theirs;
    if (same(was, theirs) || same(mine, theirs)) return mine;
    return ask({ path, mine, theirs, isOrder }) === "theirs" ? theirs : mine;
  }

  function value(sides: Sides, rule: Rule, path: string[]): unknown {
    const [was, mine, theirs] = sides;
    if (same(was, mine) || same(was, theirs) || same(mine, theirs)) return whole(sides, path);
    // A map or a list goes when its last part does.
    const maps = sides.map((each) => each ?? {});
    const lists = rule.items && namedLists(sides, rule.items.name);
    let found: object;
    if (lists) found = list(lists, rule, path);
    else if (rule.fields && maps.every(isMap)) found = map(maps as Sides<Fields>, rule, path);
    else return whole(sides, path);
    return Object.keys(found).length || (mine && theirs) ? found : undefined;
  }

  /** The keys that are settled as a group, with their values. */
  function groups(sides: Sides<Fields>, rule: Rule, path: string[]) {
    const [was, mine, theirs] = sides;
    const settled = new Map<string, unknown>();
    for (const group of [rule.inseparable ?? [], ...(rule.tied?.(sides) ?? [])]) {
      const keys = group.filter((key) => !same(mine[key], theirs[key]));
      const [own, other] = [mine, theirs].map((side) => keys.filter((key) => !same(was[key], side[key])).length);
      if (keys.length < 2 || !own || !other) continue;
      const part = (side: Fields) => Object.fromEntries(keys.map((key) => [key, side[key]]));
      const combines = group !== rule.inseparable && own + other === keys.length;
      const answer = ask({ path, keys, mine: part(mine), theirs: part(theirs), combines });
      if (answer !== "both") for (const key of keys) settled.set(key, (answer === "mine" ? mine : theirs)[key]);
    }
    return settled;
  }

  function byKey(sides: Sides<Fields>, rule: Rule, path: string[], part: (sides: Sides, key: string) => unknown) {
    const settled = groups(sides, rule, path);
    const of = (key: string) => sides.map((side) => (Object.hasOwn(side, key) ? side[key] : undefined)) as Sides;
    const entries = Object.keys({ ...sides[2], ...sides[1] }).map(
      (key) => [key, settled.has(key) ? settled.get(key) : part(of(key), key)] as const,
    );
    return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
  }

  function map(sides: Sides<Fields>, rule: Rule, path: string[]) {
    return byKey(sides, rule, path, (parts, key) => {
      if (rule.cosmetic?.includes(key)) return same(parts[0], parts[1]) ? parts[2] : parts[1];
      return value(parts, rule.fields?.[key] ?? rule.fields?.["*"] ?? {}, [...path, key]);
    });
  }

  /** One that either added or removed is not taken apart. */
  function item(sides: Sides, rule: Rule, path: string[]) {
    if (!sides.includes(undefined)) return value(sides, rule, path);
    const blanks = Object.fromEntries(rule.cosmetic?.map((key) => [key, undefined]) ?? []);
    const bare = sides.map((each) => (isMap(each) ? { ...each, ...blanks } : each)) as Sides;
    return whole(bare, path) === bare[1] ? sides[1] : sides[2];
  }

  function list(sides: Sides<Named>, rule: Rule, path: string[]) {
    const maps = sides.map((each) => Object.fromEntries(each)) as Sides<Fields>;
    const found = byKey(maps, rule, path, (parts, name) => item(parts, rule.items ?? {}, [...path, name]));
    const [, mine, theirs] = sides;
    const orders = sides.map((each) => [...each.keys()].filter((name) => sides.every((side) => side.has(name))));
    const followsTheirs = same(whole(orders as Sides, path, true), orders[2]);
    const names = followsTheirs ? ordered(theirs, mine) : ordered(mine, theirs);
    return names.filter((name) => Object.hasOwn(found, name)).map((name) => found[name]);
  }

  return { value: value(sides, rule, []), clashes };
}
