import { Anchor, Box, Button, Group, Paper, Stack, Table, Title } from "@mantine/core";
import { lazy, Suspense, useState } from "react";
import { Link } from "react-router";

import { useViewAs, viewedAs } from "../access/ViewAs";
import { Closed, Withheld } from "../access/withheld";
import { type Api, failedAs } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { Caveats } from "../runs/Caveats";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { count } from "../ui/format";
import { unnamed } from "../ui/remedies";
import { Loaded, Loading } from "../ui/states";
import { When } from "../ui/When";
import { NotLoaded } from "./NotLoaded";
import { useHistory } from "./queries";

const RowsChart = lazy(() => import("./RowsChart"));

const PAGE = 100;
const ACTIONS: Record<string, string> = {
  load: t("Load"),
  sweep: t("Sweep"),
  repair: t("Repair", {}, "noun"),
  reconcile: t("Reconcile"),
  undo: t("Undo"),
  publish: t("Publication"),
  truncate: t("Emptied"),
  erasure: t("Erasure"),
  compaction: t("Compaction"),
};

const HEADINGS = [
  { text: t("When") },
  { text: t("Change", {}, "noun") },
  { text: t("Flow") },
  { text: t("Inserted"), end: true },
  { text: t("Updated"), end: true },
  { text: t("Deleted"), end: true },
  { text: t("Rows after"), end: true },
  { ...ACTIONS_HEADING, width: undefined },
];

export function History({ id }: { id: number }) {
  const [limit, setLimit] = useState(PAGE);
  const history = useHistory(id, limit);
  if (failedAs(history.error, "not-allowed")) return <Closed />;
  const counted = history.data?.every(({ inserted }) => inserted !== null) ?? true;
  return (
    <Loaded query={history}>
      {(commits) =>
        commits.length ? (
          <Stack>
            {!counted && <Withheld>{t("Counts are withheld, since you see only some of this table's rows.")}</Withheld>}
            {counted && commits.length > 1 && (
              <Paper p="md" component="section" aria-label={t("Rows over time")}>
                <Title order={2} size="sm" mb="md">
                  {t("Rows over time")}
                </Title>
                <Box h={200}>
                  <Suspense fallback={<Loading />}>
                    <RowsChart commits={commits} />
                  </Suspense>
                </Box>
              </Paper>
            )}
            <Commits commits={commits} counted={counted} />
            {(commits.length === limit || history.isPlaceholderData) && (
              <Button
                variant="default"
                mx="auto"
                loading={history.isPlaceholderData}
                onClick={() => setLimit(limit + PAGE)}
              >
                {t("Show older")}
              </Button>
            )}
          </Stack>
        ) : (
          <NotLoaded id={id} />
        )
      }
    </Loaded>
  );
}

function Commits({ commits, counted }: { commits: Api["Commit"][]; counted: boolean }) {
  const [asUser] = useViewAs();
  const flows = useResourceMap("flow");
  return (
    <Paper style={{ overflow: "auto" }}>
      <DataTable headings={HEADINGS.filter(({ end }) => counted || !end)} aria-label={t("History")}>
        {commits.map(({ version, at, action, jobId, flowId, inserted, updated, deleted, rows, caveats }) => (
          <Table.Tr key={version}>
            <Table.Td>
              <When at={at} exact />
            </Table.Td>
            <Table.Td>
              {jobId ? (
                <Group gap={6}>
                  <Anchor component={Link} to={`/runs/${jobId}`} inherit>
                    {`${ACTIONS[action] ?? action} #${jobId}`}
                  </Anchor>
                  <Caveats of={{ caveats }} />
                </Group>
              ) : (
                (ACTIONS[action] ?? action)
              )}
            </Table.Td>
            <Table.Td className="prose">
              {flowId ? (flows.get(flowId)?.body.nome ?? unnamed(["flow", flowId])) : "–"}
            </Table.Td>
            {counted &&
              [inserted, updated, deleted].map((figure, place) => (
                <Table.Td key={place} ta="right" c={figure ? undefined : "dimmed"}>
                  {count(figure ?? 0)}
                </Table.Td>
              ))}
            {counted && (
              <Table.Td ta="right" fw={500}>
                {rows === null ? "–" : count(rows)}
              </Table.Td>
            )}
            <Table.Td ta="right">
              {jobId && (
                <Anchor component={Link} to={viewedAs(`?asOf=${jobId}`, asUser)} inherit>
                  {t("See the rows")}
                </Anchor>
              )}
            </Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
    </Paper>
  );
}
