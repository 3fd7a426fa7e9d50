/** A message of the server's, cut at its marks. Only a mark makes a link or an action: no text is ever parsed. */
import type { Api } from "../api/client";

type Mark = Api["Mark"];

/** Anything of the server's that has a text under `Field`. */
export type Marked<Field extends string = "message"> = { [Key in Field]?: string | null } & {
  marks?: Record<string, Mark[]>;
};

/** The text in order: its own words, and the marks that stand for the others. */
export function partsOf(text: string, marks: Mark[] = []): (string | Mark)[] {
  const placed = marks.flatMap((mark) => {
    const pieces = text.split(mark.text);
    return mark.after + 1 < pieces.length ? [{ mark, at: pieces.slice(0, mark.after + 1).join(mark.text).length }] : [];
  });
  const parts: (string | Mark)[] = [];
  let done = 0;
  for (const { mark, at } of placed.sort((one, other) => one.at - other.at)) {
    if (at < done) continue;
    parts.push(text.slice(done, at), mark);
    done = at + mark.text.length;
  }
  return [...parts, text.slice(done)].filter(Boolean);
}

/** Whether the server advises this, as in `advises(error.problem, "force")`. */
export function advises({ marks = {} }: Marked<never>, action: Api["Remedy"]["action"]) {
  return Object.values(marks).some((each) => each.some(({ remedy }) => remedy?.action === action));
}
