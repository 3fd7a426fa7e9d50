/** Tells which items of three lists are the same item. */
import { same } from "../api/editing";
import type { Sides } from "./merge";

/** A list's items by name, in their order. */
export type Named = Map<string, unknown>;

/** Nothing, if that cannot be told for sure. The list is then one value. */
export function namedLists(sides: Sides, name?: (item: never) => unknown): Sides<Named> | undefined {
  const lists = sides.map((each) => each ?? []) as Sides<never[]>;
  if (!lists.every(Array.isArray)) return undefined;
  const names = name ? lists.map((list) => list.map((item) => String(name(item)))) : byContent(lists);
  if (!names || names.some((each) => new Set(each).size < each.length)) return undefined;
  return lists.map(
    (list, side) => new Map(list.map((item, at) => [names[side]?.[at] ?? "", item])) as Named,
  ) as Sides<Named>;
}

function byContent([was, mine, theirs]: Sides<unknown[]>) {
  const [own, other] = [traced(was, mine), traced(was, theirs)];
  // Each may have made a different item out of one that both lack.
  if ((own.unsure || other.unsure) && own.gone.some((at) => other.gone.includes(at))) return undefined;
  const added = [...mine, ...theirs];
  const names = (list: unknown[], origins: number[]) =>
    origins.map((at, place) => (at < 0 ? `+${added.findIndex((each) => same(each, list[place]))}` : `#${at + 1}`));
  return [names(was, [...was.keys()]), names(mine, own.origins), names(theirs, other.origins)];
}

/** Where each item stood before, or -1. One that stands just where another went is that one, edited. */
function traced(was: unknown[], now: unknown[]) {
  const left = new Set(was.keys());
  const origins = now.map((item) => {
    const at = was.findIndex((each, place) => left.has(place) && same(each, item));
    left.delete(at);
    return at;
  });
  const gone = [...left];
  const fresh = [...origins.keys()].filter((place) => origins[place] === -1);
  if (same(gone, fresh)) return { origins: origins.map((at, place) => (at < 0 ? place : at)), gone, unsure: false };
  return { origins, gone, unsure: fresh.length > 0 };
}

/** The names of `leading`, with each that only `other` has in front of what follows it there. */
export function ordered(leading: Named, other: Named) {
  const names = [...leading.keys()];
  let at = names.length;
  for (const name of [...other.keys()].toReversed()) {
    if (leading.has(name)) at = names.indexOf(name);
    else names.splice(at, 0, name);
  }
  return names;
}
