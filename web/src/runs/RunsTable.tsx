import { Anchor, Badge, Group, Stack, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { DataTable, type Heading } from "../ui/DataTable";
import { duration } from "../ui/format";
import { Message, plainMessage } from "../ui/Message";
import { unnamed } from "../ui/remedies";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { Caveats } from "./Caveats";
import { inOwnLanguage, runText } from "./words";

const ONE_LINE = { whiteSpace: "nowrap" } as const;

const HEADINGS: Heading[] = [
  { text: t("Run", {}, "noun") },
  { text: t("Status"), card: "top" },
  { text: t("Flow"), card: "bare" },
  { text: t("Context"), card: "bare" },
  { text: t("Result"), width: "100%", card: "bare" },
  { text: t("Started"), card: "bare" },
  { text: t("Duration"), end: true, card: "bare" },
];

export function RunsTable({ runs }: { runs: Api["RunRecord"][] }) {
  const flows = useResourceMap("flow");
  return (
    <Table.ScrollContainer minWidth={0} type="native">
      <DataTable headings={HEADINGS} aria-label={t("Runs")} horizontalSpacing="sm" miw={640}>
        {runs.map((run) => (
          <Table.Tr key={run.jobId} style={ONE_LINE}>
            <Table.Td>
              <Anchor component={Link} to={`/runs/${run.jobId}`} size="sm" fw={600}>
                #{run.jobId}
              </Anchor>
            </Table.Td>
            <Table.Td>
              <Stack gap={4} align="flex-start" miw="max-content">
                <StatusBadge status={run.status} />
                <Caveats of={run} />
              </Stack>
            </Table.Td>
            <Table.Td>
              <Anchor
                component={Link}
                to={`/runs/${run.jobId}`}
                tabIndex={-1}
                size="sm"
                c="inherit"
                display="block"
                maw={200}
                truncate
              >
                {flows.get(run.flowId)?.body.nome ?? unnamed(["flow", run.flowId])}
              </Anchor>
            </Table.Td>
            <Table.Td>
              <Group gap={6} wrap="nowrap" miw="max-content">
                {runText(run)}
                {run.dryRun && <Badge color="gray">{t("Dry run")}</Badge>}
              </Group>
            </Table.Td>
            <Table.Td maw={0}>
              <Text size="sm" c="dimmed" truncate title={plainMessage(inOwnLanguage(run))}>
                <Message of={inOwnLanguage(run)} links="none" />
              </Text>
            </Table.Td>
            <Table.Td>
              <When at={run.startedWhen} />
            </Table.Td>
            <Table.Td ta="right">{run.duration == null ? "–" : duration(run.duration)}</Table.Td>
          </Table.Tr>
        ))}
      </DataTable>
    </Table.ScrollContainer>
  );
}
