/** Comparing, changing and merging the bodies of resources. */
import { isScalar } from "./exact";

export function isMap(value: unknown): value is Record<string, unknown> {
  return !isScalar(value) && !Array.isArray(value);
}

/** Whatever the order of their keys. */
export function same(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return false;
  if (Array.isArray(one) !== Array.isArray(other)) return false;
  const keys = new Set([...Object.keys(one), ...Object.keys(other)]);
  return [...keys].every((key) => same(Reflect.get(one, key), Reflect.get(other, key)));
}

function isBlank(value: unknown) {
  return value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
}

/** Sets a key in place, or removes it if the value is blank. */
export function put<T extends object, K extends keyof T>(target: T, key: K, value: T[K] | undefined) {
  if (isBlank(value)) Reflect.deleteProperty(target, key);
  else target[key] = value as T[K];
}

/** A copy, in which the key keeps its place. Only undefined removes it: to a node, "" and null may mean something. */
export function withKey<T extends object>(values: T, key: string, value: unknown): T {
  const entries = Object.entries({ ...values, [key]: value });
  return Object.fromEntries(entries.filter(([, each]) => each !== undefined)) as T;
}

/** `mine` and `theirs` each hold both people's changes. They differ only at the `clashes`, the keys that both changed. */
export interface Merged<T> {
  mine: T;
  theirs: T;
  clashes: string[];
}

/** Maps are merged key by key, at any depth. A list is one value. */
export function merged<T>(base: T | undefined, mine: T, theirs: T): Merged<T> {
  const clashes = new Set<string>();
  function merge(was: unknown, kept: unknown, other: unknown, path: string[]): unknown {
    if (same(was, kept)) return other;
    if (same(was, other) || same(kept, other)) return kept;
    // A map goes when its last key does.
    const [from = {}, one = {}, two = {}] = [was, kept, other];
    if (!isMap(from) || !isMap(one) || !isMap(two)) {
      clashes.add(path.join("."));
      return kept;
    }
    const entries = Object.keys({ ...two, ...one })
      .map((key) => [key, merge(from[key], one[key], two[key], [...path, key])])
      .filter(([, value]) => value !== undefined);
    return entries.length || (kept && other) ? Object.fromEntries(entries) : undefined;
  }
  return {
    mine: merge(base, mine, theirs, []) as T,
    theirs: merge(base, theirs, mine, []) as T,
    clashes: [...clashes],
  };
}
