import { Anchor, Badge, Group, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { duration, sentence } from "../ui/format";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { runText } from "./words";

const ONE_LINE = { whiteSpace: "nowrap" } as const;

export function RunsTable({ runs, hideFlow }: { runs: Api["RunRecord"][]; hideFlow?: boolean }) {
  const flows = useResourceMap("flow");
  return (
    <Table.ScrollContainer minWidth={640} type="native">
      <Table aria-label={t("Runs")} horizontalSpacing="sm">
        <Table.Thead>
          <Table.Tr>
            <Table.Th>{t("Run", {}, "noun")}</Table.Th>
            <Table.Th>{t("Status")}</Table.Th>
            {!hideFlow && <Table.Th>{t("Flow")}</Table.Th>}
            <Table.Th>{t("Context")}</Table.Th>
            <Table.Th w="100%">{t("Result")}</Table.Th>
            <Table.Th>{t("Started")}</Table.Th>
            <Table.Th ta="right">{t("Duration")}</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {runs.map((run) => (
            <Table.Tr key={run.jobId} style={ONE_LINE}>
              <Table.Td>
                <Anchor component={Link} to={`/runs/${run.jobId}`} size="sm" fw={600}>
                  #{run.jobId}
                </Anchor>
              </Table.Td>
              <Table.Td>
                <Group miw="max-content">
                  <StatusBadge status={run.status} />
                </Group>
              </Table.Td>
              {!hideFlow && (
                <Table.Td>
                  <Anchor
                    component={Link}
                    to={`/runs/${run.jobId}`}
                    tabIndex={-1}
                    size="sm"
                    c="inherit"
                    display="block"
                    maw={220}
                    truncate
                  >
                    {flows.get(run.flowId)?.body.nome ?? `flow:${run.flowId}`}
                  </Anchor>
                </Table.Td>
              )}
              <Table.Td>
                <Group gap={6} wrap="nowrap" miw="max-content">
                  {runText(run)}
                  {run.dryRun && <Badge color="gray">{t("Dry run")}</Badge>}
                </Group>
              </Table.Td>
              <Table.Td maw={0}>
                <Text size="sm" c="dimmed" truncate title={run.message}>
                  {sentence(run.message)}
                </Text>
              </Table.Td>
              <Table.Td>
                <When at={run.startedWhen} />
              </Table.Td>
              <Table.Td ta="right">{run.duration == null ? "–" : duration(run.duration)}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}
