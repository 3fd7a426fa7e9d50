import { Anchor, Button, Group, Stack, Text } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { useStartBatch } from "../batches/calls";
import { t } from "../i18n";
import { inWords } from "../schedules/triggers";
import { count } from "../ui/format";
import { Failure } from "../ui/states";

interface Props {
  tables: { flowId: number; nome: string }[];
  schedules: Api["DiscoveredSchedule"][];
  onClose: () => void;
}

/** What a discovery made, and its first load. */
export function Discovered({ tables, schedules, onClose }: Props) {
  const bodies = useResourceMap("schedule");
  const load = useStartBatch();
  if (!tables.length) return <Text size="sm">{t("Those tables have flows already, so nothing was created.")}</Text>;
  return (
    <Stack gap="sm">
      <Text size="sm" fw={600} role="status">
        {t("Flows created, each with its table: {{n}}", { n: count(tables.length) })}
      </Text>
      <Group gap="2px 12px" mah="30vh" style={{ overflow: "auto" }}>
        {tables.map(({ nome, flowId }) => (
          <Anchor key={flowId} component={Link} to={`/flows/${flowId}`} size="sm">
            {nome}
          </Anchor>
        ))}
      </Group>
      <Text size="sm" fw={600}>
        {t("Their schedules")}
      </Text>
      <Stack gap={2}>
        {schedules.map(({ id, nome }) => {
          const body = bodies.get(id)?.body;
          return (
            <Text key={id} size="sm">
              <Anchor component={Link} to={`/schedules/${id}`} inherit>
                {nome}
              </Anchor>
              {` · ${body?.ativo === false ? t("Paused") : (body?.triggers ?? []).map(inWords).join("; ")}`}
            </Text>
          );
        })}
        <Text size="sm" c="dimmed">
          {t("Open one to change its times, or to be told when a flow fails.")}
        </Text>
      </Stack>
      <Text size="sm" c="dimmed">
        {t("The tables are empty until their first load.")}
      </Text>
      <Failure error={load.error} />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={onClose}>
          {t("Later")}
        </Button>
        <Button
          leftSection={<IconPlayerPlay size={16} />}
          loading={load.isPending}
          onClick={() => load.mutate({ flowIds: tables.map(({ flowId }) => flowId) })}
        >
          {t("Load them now")}
        </Button>
      </Group>
    </Stack>
  );
}
