/** Unsaved edits of a table. They are kept apart from what the server last gave, which may change under them. */
import { useState } from "react";

import type { TableBody } from "../api/bodies";
import type { Resource } from "../api/resources";

type Fields = Record<string, unknown>;

function same(one: unknown, other: unknown) {
  return JSON.stringify(one) === JSON.stringify(other);
}

function isMap(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An empty value takes its key out. */
export function patched<T extends object>(old: T, changes: Partial<T>): T {
  const blank = (value: unknown) =>
    value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
  return Object.fromEntries(
    Object.entries({ ...old, ...changes }).filter(([key, value]) => !(key in changes && blank(value))),
  ) as T;
}

/** What changed from `base` to `mine`, laid over `theirs`. */
function merged(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (same(base, mine)) return theirs;
  if (same(base, theirs) || !isMap(theirs) || !isMap(mine ?? {})) return mine;
  const [from, to] = [isMap(base) ? base : {}, isMap(mine) ? mine : {}];
  const entries = Object.keys({ ...theirs, ...to }).map((key) => [key, merged(from[key], to[key], theirs[key])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function useDraft(table: Resource<"table">) {
  const [edits, setEdits] = useState<{ base: Resource<"table">; body: TableBody }>();
  const { base, body } = edits ?? { base: table, body: table.body };
  return {
    base,
    body,
    dirty: Boolean(edits),
    edit(changes: Partial<TableBody>) {
      const next = patched(body, changes);
      setEdits(same(next, base.body) ? undefined : { base, body: next });
    },
    discard: () => setEdits(undefined),
    /** Keeps what was typed while `sent` was being saved. */
    saved(sent: TableBody, now: Resource<"table">) {
      setEdits((last) => (!last || same(last.body, sent) ? undefined : { base: now, body: last.body }));
    },
    rebase: () => setEdits({ base: table, body: merged(base.body, body, table.body) as TableBody }),
  };
}

export type Draft = ReturnType<typeof useDraft>;
