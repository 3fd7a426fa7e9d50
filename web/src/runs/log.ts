/** A run's log: fetched piece by piece, and cut into rows of one line. */
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, type Api, call } from "../api/client";
import { queries } from "../api/queries";
import { plainMessage } from "../ui/Message";

export interface LogRow {
  /** Only an entry's first line has it. */
  at?: string;
  text: string;
}

export interface RunLog {
  rows: LogRow[];
  /** The SQL that each node sent; after a retry, the last. */
  sql: Map<string, string>;
  after: number;
  /** False while the server has more at hand, or the run may still write. */
  whole: boolean;
  behind: boolean;
}

const PAGE = 5000;
/** The engine's marks, which are the same in every language. */
const SQL = /^(?:\[SQL\] (.+?)|(key_sweep)): ([^]*)/;

function extended(log: RunLog | undefined, lines: Api["LogLine"][], ended: boolean): RunLog {
  const rows = [...(log?.rows ?? [])];
  const sql = new Map(log?.sql);
  for (const entry of lines) {
    const { at, text } = entry;
    (entry.marks ? plainMessage(entry, "text") : text)
      .split(/\r?\n/)
      .forEach((line, place) => rows.push(place ? { text: line } : { at, text: line }));
    const [, node, sweep, query] = SQL.exec(text) ?? [];
    if (query) sql.set(node ?? sweep ?? "", query);
  }
  const behind = lines.length === PAGE;
  return { rows, sql, after: lines.at(-1)?.id ?? log?.after ?? 0, behind, whole: ended && !behind };
}

/** A log ends with the run's own messages, which are shown as they are above it. */
export function reworded(rows: LogRow[], run: Api["RunRecord"]) {
  const lines = new Map<string, string | undefined>();
  for (const each of [run, ...run.warnings].filter(({ marks }) => marks)) {
    const code = "code" in each ? `${each.code}: ` : "";
    const shown = (code + plainMessage(each)).split("\n");
    (code + each.message).split("\n").forEach((line, place) => lines.set(line, shown[place]));
  }
  return lines.size ? rows.map((row) => ({ ...row, text: lines.get(row.text) ?? row.text })) : rows;
}

export function useLog(id: number, ended: boolean) {
  const query = useQuery({
    queryKey: ["run-log", id],
    queryFn: async ({ queryKey, signal }) => {
      const log = queries.getQueryData<RunLog>(queryKey);
      const params = { path: { run_id: id }, query: { after: log?.after } };
      const lines = await call(api.GET("/runs/{run_id}/log", { params, signal }));
      return log && !lines.length ? { ...log, behind: false, whole: ended } : extended(log, lines, ended);
    },
    refetchInterval: ({ state }) => (state.data?.whole ? false : state.data?.behind && !state.error ? 1 : 1000),
    // Comparing 50,000 rows would stall the page.
    structuralSharing: false,
    gcTime: 0,
  });
  const { refetch } = query;
  useEffect(() => {
    if (ended) void refetch({ cancelRefetch: false });
  }, [ended, refetch]);
  return query;
}
