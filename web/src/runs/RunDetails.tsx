import { Paper, Stack, Tabs, Text } from "@mantine/core";

import { t } from "../i18n";
import { CodeEditor } from "../ui/CodeEditor";
import { duration } from "../ui/format";
import { Loaded } from "../ui/states";
import type { Run } from "./calls";
import { reworded, useLog } from "./log";
import { LogView } from "./LogView";
import { Figures } from "./Outcome";
import { hasEnded } from "./words";

/** The log, the SQL and the nodes' figures. */
export function RunDetails({ run }: { run: Run }) {
  const log = useLog(run.jobId, hasEnded(run));
  const sql = [...(log.data?.sql ?? [])];
  return (
    <Paper>
      <Tabs defaultValue="log" keepMounted={false}>
        <Tabs.List px="xs" pt={4}>
          <Tabs.Tab value="log">{t("Log")}</Tabs.Tab>
          {sql.length > 0 && <Tabs.Tab value="sql">{t("SQL as executed")}</Tabs.Tab>}
          {run.nodes.length > 0 && <Tabs.Tab value="nodes">{t("Nodes")}</Tabs.Tab>}
        </Tabs.List>
        <Tabs.Panel value="log" p="md">
          <Loaded query={log}>
            {({ rows }) => <LogView rows={reworded(rows, run)} live={!hasEnded(run)} name={`run-${run.jobId}.log`} />}
          </Loaded>
        </Tabs.Panel>
        <Tabs.Panel value="sql" p="md">
          <Stack>
            {sql.map(([node, text]) => (
              <div key={node}>
                <Text size="sm" fw={600} mb={4}>
                  {node}
                </Text>
                <CodeEditor label={t("SQL of {{node}}", { node })} language="sql" value={text} maxHeight="360px" />
              </div>
            ))}
          </Stack>
        </Tabs.Panel>
        <Tabs.Panel value="nodes">
          <Figures
            label={t("Nodes")}
            heads={[t("Node"), t("Rows"), t("Duration")]}
            rows={run.nodes.map((node) => [
              <>
                {node.id}{" "}
                <Text span size="xs" c="dimmed">
                  {node.kind}
                </Text>
              </>,
              node.rows,
              duration(node.duration),
            ])}
          />
        </Tabs.Panel>
      </Tabs>
    </Paper>
  );
}
