/** Comparing and changing the bodies of resources. */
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
