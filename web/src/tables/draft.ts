/** Unsaved edits of a table. They are kept apart from what the server last gave, which may change under them. */
import { produce } from "immer";
import { useState } from "react";

import type { TableBody } from "../api/bodies";
import type { Api } from "../api/client";
import { same } from "../api/editing";
import type { Resource } from "../api/resources";
import { carriedOver } from "../saving/rules";
import { under } from "../ui/remarks";

type Judged = Omit<Api["Finding"], "within">;

export function useDraft(table: Resource<"table">) {
  const [edits, setEdits] = useState<{ base: Resource<"table">; body: TableBody }>();
  const [judged, setJudged] = useState<{ sent: TableBody; findings: Judged[] }>();
  const { base, body } = edits ?? { base: table, body: table.body };
  return {
    base,
    body,
    dirty: Boolean(edits),
    /** What the last save said of a key, while it is as it was sent. */
    findingsOf: (key: keyof TableBody) =>
      judged && same(judged.sent[key], body[key]) ? under(judged.findings, [key]) : [],
    judge(sent: TableBody, findings: Judged[]) {
      setJudged({ sent, findings: findings.filter(({ ref }) => ref[0] === "table") });
    },
    edit(change: (draft: TableBody) => void) {
      const next = produce(body, (draft) => void change(draft));
      setEdits(same(next, base.body) ? undefined : { base, body: next });
    },
    discard: () => setEdits(undefined),
    /** Keeps what was typed while `sent` was being saved. */
    saved(sent: TableBody, now: Resource<"table">) {
      setEdits((last) => {
        // With no edits left, they were all taken back meanwhile.
        const body = carriedOver("table", sent, (last ?? base).body, now.body);
        return same(body, now.body) ? undefined : { base: now, body };
      });
    },
  };
}

export type Draft = ReturnType<typeof useDraft>;
