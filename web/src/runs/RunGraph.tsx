import { Box, Text } from "@mantine/core";
import { type ComponentProps, useMemo } from "react";

import type { Api } from "../api/client";
import type { Resource } from "../api/resources";
import { FlowGraph } from "../graph/FlowGraph";
import { t } from "../i18n";
import { count, duration, rowCount } from "../ui/format";
import { hasEnded } from "./words";

type Notes = NonNullable<ComponentProps<typeof FlowGraph>["notes"]>;

function notesOf({ record, progress }: Api["RunState"], ids: string[]): Notes {
  const notes: Notes = {};
  const reading = progress.at(-1)?.step !== "writing";
  for (const { node, rows, expected } of hasEnded(record) ? [] : progress) {
    const text =
      expected && reading
        ? t("{{rows}} of about {{expected}}", { rows: count(rows), expected: count(expected) })
        : rowCount(rows);
    if (node) notes[node] = { tone: reading ? "running" : "done", text };
  }
  for (const node of record.nodes)
    notes[node.id] = { tone: "done", text: `${rowCount(node.rows)} · ${duration(node.duration)}` };
  // In any language, a node's failure opens with one word and the node's name.
  const blamed =
    record.status === "failed" && ids.find((id) => record.message.replace(/^\S+ /, "").startsWith(`${id}: `));
  if (blamed) notes[blamed] = { tone: "failed", text: t("Failed") };
  return notes;
}

export function RunGraph({ state, flow }: { state: Api["RunState"]; flow: Resource<"flow"> }) {
  const nodes = flow.body.nodes.Processors;
  const notes = useMemo(
    () =>
      notesOf(
        state,
        nodes.map((node) => node.internalId),
      ),
    [state, nodes],
  );
  const edited = Date.parse(flow.managed.alterado_em ?? "") > Date.parse(state.record.startedWhen);
  return (
    <>
      <Box h={nodes.length > 6 ? 380 : nodes.length > 3 ? 280 : 200}>
        <FlowGraph body={flow.body} notes={notes} />
      </Box>
      {edited && (
        <Text size="xs" c="dimmed" px="md" py="xs">
          {t("The flow has been edited since this run began. This is its graph as it is now.")}
        </Text>
      )}
    </>
  );
}
